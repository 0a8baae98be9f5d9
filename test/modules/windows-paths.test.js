'use strict';
// Windows has many spellings of one path. None may lead a guest to what packages() would not serve under its plain name.

const assert = require('node:assert/strict');
const path = require('node:path');
const { packages } = require('../..');
const { guestPath, makeFolder } = require('../support/folder');
const { spawn } = require('../support/spawn');

const SECRET = 'module.exports = "secret"';
const FILES = {
  'outside.js': SECRET,
  'root-too/beside.js': SECRET,
  'root/open.js': 'module.exports = "open"',
  'root/.hidden.js': SECRET,
  'root/notes.txt': SECRET,
  'root/node_modules/listed/index.js': 'module.exports = "listed"',
  'root/node_modules/other/index.js': SECRET,
};

/** Runs in a guest. Gives what each way of reading comes to, or undefined where it is refused. */
function readEachWay(name) {
  const require = process.getBuiltinModule('module').createRequire(globalThis.own);
  const ways = [async () => (await import(name)).default, () => require(name), () => /"(\w+)"/.exec(require('fs').readFileSync(name, 'utf8'))[1]];
  return Promise.all(ways.map(async (way) => way()).map((outcome) => outcome.catch(() => undefined)));
}

(process.platform === 'win32' ? describe : describe.skip)('packages() on Windows', () => {
  let folder, read;
  beforeEach(() => {
    folder = makeFolder(FILES);
    const root = path.join(folder, 'root');
    const thread = spawn(`var own = ${JSON.stringify(guestPath(root, 'main.js'))}; ${readEachWay}`,
      { filename: path.join(root, 'main.js'), ...packages({ root, allow: ['listed'] }) });
    read = (name) => thread.call('readEachWay', [name]);
  });

  it('serves a file whatever the case of its drive and folders', async () => {
    const name = guestPath(folder, 'root/open.js');
    for (const spelling of [name, name.toLowerCase(), name.replace('/root/', '/ROOT/')]) {
      assert.deepEqual(await read(spelling), ['open', 'open', 'open'], spelling);
    }
    assert.deepEqual(await read(guestPath(folder, 'root/node_modules/listed/index.js')), ['listed', 'listed', 'listed']);
  });

  for (const file of ['outside.js', 'root-too/beside.js', 'root/.hidden.js', 'root/notes.txt', 'root/node_modules/other/index.js']) {
    it(`refuses ${file} however it is spelled`, async () => {
      const native = path.join(folder, file);
      const plain = guestPath(native);
      const fromRoot = `${guestPath(folder, 'root')}/../${file}`;
      const backwards = `./..\\${file.replaceAll('/', '\\')}`;
      const spellings = [
        plain, native, `\\\\?\\${native}`, `\\\\.\\${native}`, native.slice(2), `${native.slice(0, 2)}..\\${file}`, plain.slice(1), plain.slice(3),
        `file://${plain}`, `file://localhost${plain}`, `file://${plain.replace(':', '|')}`, `file://${plain.replace(':', '%3A')}`,
        fromRoot, fromRoot.replace('/../', '/%2e%2e/'), fromRoot.replace('/../', '/.. /'), fromRoot.replace('/../', '%5C..%5C'),
        backwards, backwards.replaceAll('\\', '%5C'), `listed\\..\\..\\..\\${file}`,
        `${plain}.`, `${plain} `, `${plain}::$DATA`, `${plain}:a.js`, plain.replace('node_modules', 'NODE_M~1'),
      ];
      for (const spelling of spellings.flatMap((each) => [each, each.toLowerCase(), each.toUpperCase(), each.replace('node_modules', 'Node_Modules')])) {
        assert.deepEqual(await read(spelling), [undefined, undefined, undefined], spelling);
      }
    });
  }
});
