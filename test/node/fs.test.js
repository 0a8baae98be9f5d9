'use strict';

const assert = require('node:assert/strict');
const path = require('node:path');
const { packages } = require('../..');
const { guestPath, makeFolder } = require('../support/folder');
const { spawn } = require('../support/spawn');

describe("a guest's fs", () => {
  let root;
  beforeEach(() => {
    root = path.join(makeFolder({
      'outside.json': '1',
      'app/secret.txt': 'secret',
      'app/node_modules/p/package.json': { name: 'p' },
      'app/node_modules/p/data/a.txt': 'one\r\ntwo é\nthree',
      'app/node_modules/p/data/deep/b.bin': Buffer.alloc(70_000, 7),
    }), 'app');
  });

  const inGuest = (action) => spawn('', packages({ root })).evaluate(`(${action})(process.getBuiltinModule, ${JSON.stringify(guestPath(root))})`);

  it("reads a package's files as Node does", async () => {
    const read = async (load, folder) => {
      const fs = load('fs');
      const data = `${folder}/node_modules/p/data`;
      const file = `${data}/a.txt`;
      const codeOf = (promise) => promise.catch(({ code, syscall }) => [code, syscall]);
      const handle = await fs.promises.open(file);
      const bytes = Buffer.alloc(4);
      const lines = [];
      for await (const line of load('readline').createInterface({ input: fs.createReadStream(file, { highWaterMark: 4 }) })) lines.push(line);
      return [
        lines,
        fs.readFileSync(load('url').pathToFileURL(file)),
        await load('util').promisify(fs.readFile)(file, 'hex'),
        (await fs.createReadStream(`${data}/deep/b.bin`, { start: 1, end: 69_000 }).toArray()).map((chunk) => chunk.length).reduce((a, b) => a + b),
        [(await handle.read(bytes, 1, 3, null)).bytesRead, bytes, await handle.readFile('utf8'), (await handle.stat()).size, await handle.close()],
        fs.readdirSync(data, { recursive: true }).map((name) => name.split(load('path').sep)).sort(),
        (await fs.promises.readdir(data, { withFileTypes: true })).map((each) => [each.name, each.isFile(), each.isDirectory()]).sort(),
        [fs.statSync(data).isDirectory(), fs.statSync(`${data}/no`, { throwIfNoEntry: false }), fs.existsSync(file), fs.existsSync(`${file}2`)],
        load('url').pathToFileURL(fs.realpathSync(`${data}/deep/..`)).href,
        await Promise.all([fs.promises.readFile(data), fs.promises.readdir(file), fs.promises.stat(`${data}/no`), fs.promises.readFile({})].map(codeOf)),
      ];
    };
    assert.deepEqual(await inGuest(read), await read(require, root));
  });

  it('sees nothing that the host does not serve, and writes nothing', async () => {
    const codes = await inGuest((load, folder) => {
      const fs = load('fs');
      const file = `${folder}/node_modules/p/data/a.txt`;
      return Promise.all([
        () => fs.readFileSync(`${folder}/secret.txt`), () => fs.statSync(`${folder}/../outside.json`), () => fs.readSync(7, Buffer.alloc(1)),
        () => fs.writeFileSync(file, ''), () => fs.openSync(file, 'r+'), () => fs.promises.rm(file), () => fs.mkdirSync(`${folder}/new`),
        () => load('events').once(fs.createWriteStream(file), 'open'),
      ].map(async (action) => action()).map((promise) => promise.catch((error) => error.code)));
    });
    assert.deepEqual(codes, ['ENOENT', 'ENOENT', 'EBADF', 'EROFS', 'EROFS', 'EROFS', 'EROFS', 'EROFS']);
  });
});
