'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { packages } = require('../..');
const { nextMessage, rejection } = require('../support/events');
const { makeFolder } = require('../support/folder');
const { spawn, spawnFile, spawnModule } = require('../support/spawn');

const BODY = 'const größe = `café\n€ 😀`;\n';
const VALUE = 'café\n€ 😀';
const BOM = '\ufeff';
const SHEBANG = '#!/usr/bin/env node\n';
const UNREADABLE = { code: 'ERR_ENCODING_INVALID_ENCODED_DATA' };

const utf16 = (text) => Buffer.from(text, 'utf16le');
const crlf = (text) => text.replaceAll('\n', '\r\n');

const savings = {
  'a Buffer': (text) => Buffer.from(text),
  'a BOM': (text) => BOM + text,
  'a BOM in bytes': (text) => Buffer.from(BOM + text),
  CRLF: crlf,
  'CR alone': (text) => text.replaceAll('\n', '\r'),
  'a #! line': (text) => SHEBANG + text,
  'a BOM, a #! line and CRLF': (text) => Buffer.from(crlf(BOM + SHEBANG + text)),
  'a comment with no line end': (text) => `${text} // last`,
  'UTF-16 LE': (text) => utf16(BOM + text),
  'UTF-16 BE': (text) => utf16(BOM + text).swap16(),
};

describe('source as people save it', () => {
  for (const [how, save] of Object.entries(savings)) {
    it(`gives the same result with ${how}`, async () => {
      const module = save(`${BODY}export default größe;`);
      const folder = makeFolder({
        'mes modules/ma#in 100%.mjs': save('import a from "./é.mjs"; import b from "./é.cjs"; export default [a, b];'),
        'mes modules/é.mjs': module,
        'mes modules/é.cjs': save(`${BODY}module.exports = größe;`),
      });
      const defaultOf = async (thread) => (await thread.exports).default;
      const results = [
        await nextMessage(spawn(save(`${BODY}postMessage(größe);`))),
        await spawn().evaluate(save(`${BODY}größe;`)),
        await defaultOf(spawnModule(module)),
        await defaultOf(spawnModule('export { default } from "/é.js"', { modules: { '/é.js': module } })),
        ...(await defaultOf(spawnFile(path.join(folder, 'mes modules', 'ma#in 100%.mjs'), packages({ root: folder })))),
      ];
      assert.deepEqual(results, Array(6).fill(VALUE));
    });
  }

  it('may be JSON or a package.json with a BOM or in UTF-16', async () => {
    const folder = makeFolder({
      'main.mjs': 'import a from "./a.json" with { type: "json" }; import b from "b"; export default [a, b]',
      'a.json': `${BOM}"é"`,
      'node_modules/b/package.json': utf16(`${BOM}{ "main": "entry.js" }`),
      'node_modules/b/entry.js': 'module.exports = require("./b.json")',
      'node_modules/b/b.json': utf16(`${BOM}"€"`),
    });
    assert.deepEqual((await spawnFile(path.join(folder, 'main.mjs')).exports).default, ['é', '€']);
  });

  it('keeps its line numbers', async () => {
    const folder = makeFolder({ 'main.mjs': 'import "./a.cjs"', 'a.cjs': crlf(`${BOM}${SHEBANG}\nthrow new Error()`) });
    const error = await rejection(spawnFile(path.join(folder, 'main.mjs')).exports);
    assert.match(error.stack, /a\.cjs:3:7/);
  });

  it('is refused, with the cause, when it cannot be read for certain', () => {
    const latin1 = Buffer.from('1;\n"café"', 'latin1');
    assert.throws(() => spawn(latin1), { ...UNREADABLE, message: /not UTF-8 at line 2/ });
    assert.throws(() => spawn(utf16(`${BOM}1 + 1`).toString()), { ...UNREADABLE, message: /UTF-16/ });
    assert.throws(() => spawn(utf16(`${BOM}1 + 1`).subarray(0, -1)), { ...UNREADABLE, message: /UTF-16/ });
    assert.throws(() => spawn(Buffer.from('fffe000031000000', 'hex')), { ...UNREADABLE, message: /UTF-32/ });
  });

  it('is refused, with the cause, in UTF-16 with no BOM', async () => {
    const refusal = { ...UNREADABLE, message: /UTF-16 with no byte order mark/ };
    for (const text of ['1 + 1', BODY, '名前 = "é"']) {
      assert.throws(() => spawn(utf16(text)), refusal);
      assert.throws(() => spawn(utf16(text).swap16()), refusal);
    }
    const folder = makeFolder({ 'main.mjs': 'import "old"', 'node_modules/old/index.js': utf16(BODY) });
    await assert.rejects(spawnFile(path.join(folder, 'main.mjs')).exports, refusal);
  });

  it('may hold a zero or U+FFFD in a string', async () => {
    assert.equal(await spawn().evaluate(Buffer.from('("\0\ufffd")')), '\0\ufffd');
  });

  it('is not refused for a stray byte in a published package', async () => {
    const folder = makeFolder({
      'main.mjs': 'export { default } from "old"',
      'node_modules/old/index.js': Buffer.from('// © someone\nmodule.exports = 1', 'latin1'),
    });
    assert.equal((await spawnFile(path.join(folder, 'main.mjs')).exports).default, 1);
  });
});
