'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const { packages } = require('../..');
const { SourceMaps } = require('../../lib/host/services/source-maps');
const { rejection } = require('../support/events');
const { makeFolder } = require('../support/folder');
const { spawnFile } = require('../support/spawn');

// All of the first line is from line 42.
const MAP = { version: 3, sources: ['a.ts'], names: [], mappings: 'AAyCA' };
const dataUrl = (map) => `data:application/json;base64,${btoa(typeof map === 'string' ? map : JSON.stringify(map))}`;
const comment = (map) => `//# sourceMappingURL=${dataUrl(map)}`;

function mapped(ending, place = 'a.js:1:1', maps = new SourceMaps()) {
  maps.add('a.js', `code();${ending}`);
  return maps.apply(`Error\n    at ${place}`).split(' at ')[1];
}

describe('a source map', () => {
  for (const [where, ending, isFound] of [
    ['before other comments and blank lines', `\r\n${comment(MAP)}\r\n// end\r\n/* end */\r\n\r\n`, true],
    ['after code on its line', ` ${comment(MAP)}`, true],
    ['in a block comment', `\n/*# sourceMappingURL=${dataUrl(MAP)} */`, true],
    ['in percent-encoding', `\n//@ sourceMappingURL=data:,${encodeURIComponent(JSON.stringify(MAP))}`, true],
    ['behind a guard line', `\n${comment(`)]}'\n${JSON.stringify(MAP)}`)}`, true],
    ['with a null source and root', `\n${comment({ ...MAP, sources: ['a.ts', null], sourceRoot: null })}`, true],
    ['whose source is null', `\n${comment({ ...MAP, sources: [null] })}`],
    ['before code', `\n${comment(MAP)}\nmore();`],
    ['before another', `\n${comment(MAP)}\n//# sourceMappingURL=a.js.map`],
    ['in a template', `\`\n${comment(MAP)}\n//\``],
    ['in a string', `"${comment(MAP)}"`],
  ]) {
    it(`${where} is ${isFound ? 'applied' : 'ignored'}`, () => assert.equal(mapped(ending), isFound ? 'a.ts:42:1' : 'a.js:1:1'));
  }

  it('is found by a sourceURL', () => {
    assert.equal(mapped(`\n//# sourceURL=b.js\n${comment(MAP)}`, 'b.js:1:1'), 'a.ts:42:1');
  });

  it('may be an index map', () => {
    const sections = [{ offset: { line: 0, column: 0 }, map: MAP }, { offset: { line: 1e8, column: 9 }, map: { ...MAP, sources: ['b.ts'] } }];
    const places = ['a.js:1:1', 'a.js:100000001:9', 'a.js:100000001:10'].map((place) => mapped(`\n${comment({ version: 3, sections })}`, place));
    assert.deepEqual(places, ['a.ts:42:1', 'a.js:100000001:9', 'b.ts:42:1']);
  });

  it('gives its room back when its source is replaced', () => {
    const maps = new SourceMaps();
    for (let i = 0; i < 3; i++) assert.equal(mapped(`\n${comment({ ...MAP, mappings: MAP.mappings + ';'.repeat(600_000) })}`, undefined, maps), 'a.ts:42:1');
  });

  it('is read from a file only where the guest is served from', async () => {
    const code = (map) => `export function fail() { throw new Error(); }\n//# sourceMappingURL=${map}`;
    const folder = makeFolder({
      'own.mjs': code('own.mjs.map'),
      'own.mjs.map': MAP,
      'other.mjs': code('own.mjs.map'),
      'root/index.mjs': 'export { fail } from "./lib"',
      'root/lib.mjs': code('maps/lib.map'),
      'root/maps/lib.map': MAP,
      'root/up.mjs': code('../own.mjs.map'),
    });
    const placeOf = async (name, options) => /([\w/]+\.\w+):\d/.exec((await rejection(spawnFile(path.join(folder, name), options).call('fail'))).stack.replaceAll(`${pathToFileURL(folder)}/`, ''))[1];
    const places = [placeOf('own.mjs'), placeOf('other.mjs'), placeOf('root/index.mjs'), placeOf('root/up.mjs', packages({ root: path.join(folder, 'root') }))];
    assert.deepEqual(await Promise.all(places), ['a.ts', 'other.mjs', 'root/maps/a.ts', 'root/up.mjs']);
  });
});
