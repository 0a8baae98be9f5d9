'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { root } = require('../support/child');
const { brokenLinks, listPages, parsePage, readPage } = require('../support/markdown');
const { missingFromCommands, runSamples } = require('../support/samples');

const read = (...names) => fs.readFileSync(path.join(root, ...names), 'utf8');

/** Every code that the library can put on an error. */
function codesInSource() {
  // Node's modules in a guest have Node's codes.
  const files = fs.readdirSync(path.join(root, 'lib'), { recursive: true }).filter((file) => file.endsWith('.js') && !/^guest.node/.test(file));
  const source = files.map((file) => read('lib', file)).join('\n');
  const own = source.matchAll(/(?:threadError\(|\[Reason\.\w+\]: \[)'([A-Z_]+)'/g);
  // A code that is only compared with is another library's.
  const nodes = source.matchAll(/(?<![=!]== )'(ERR_[A-Z_]*[A-Z]|ABORT_ERR|MODULE_NOT_FOUND)'/g);
  return new Set([...Array.from(own, ([, name]) => `ERR_GREEN_THREAD_${name}`), ...Array.from(nodes, ([, code]) => code)]);
}

describe('the manual', function () {
  this.timeout(60_000);

  for (const page of listPages()) {
    it(`${page} has samples that print what they state`, async () => {
      const count = await runSamples((await readPage(page)).blocks);
      if (page === 'README.md') assert.ok(count > 0);
    });

    it(`${page} links to files and headings that exist, and so do its commands`, async () => {
      const parsed = await readPage(page);
      assert.deepEqual(await brokenLinks(page, parsed), []);
      assert.deepEqual(missingFromCommands(parsed.blocks), []);
    });
  }

  it('would not pass a sample that misstates its output, throws, or is never run', async () => {
    const run = async (source) => runSamples((await parsePage(`\`\`\`js\n${source}\n\`\`\``)).blocks);
    assert.equal(await run('console.log(1); // => 1'), 1);
    for (const source of ['console.log(1); // => 2', 'throw 1;', '// unused.js\n1;']) {
      await assert.rejects(run(source), { code: 'ERR_ASSERTION' });
    }
    await assert.rejects(runSamples((await parsePage('```ts\n1;\n```')).blocks), { code: 'ERR_ASSERTION' });
  });

  it('would not pass a link or a command that leads nowhere', async () => {
    const bad = ['absent.md', 'api.md#absent', '#absent'];
    const links = [...bad, 'api.md#error-codes', '#here', '../examples'].map((link) => `[a](${link})`);
    const commands = 'npm run absent\nnpm run build\nnode examples/absent.js examples/rules';
    const page = await parsePage(`# Here\n${links.join(' ')}\n\`\`\`sh\n${commands}\n\`\`\``);
    assert.deepEqual(await brokenLinks('docs/new.md', page), bad);
    assert.deepEqual(missingFromCommands(page.blocks), ['absent', 'examples/absent.js']);
  });

  it('lists every page of docs/ in the README', async () => {
    const { links } = await readPage('README.md');
    assert.deepEqual(listPages().filter((page) => page.startsWith('docs/') && !links.includes(page)), []);
  });

  it('names every export and every member of a GreenThread in docs/api.md', () => {
    const library = require('../..');
    const names = [...Object.keys(library), ...Object.getOwnPropertyNames(library.GreenThread.prototype)];
    const code = read('docs', 'api.md').replace(/```[^]*?```/g, '').match(/`[^`]+`/g).join();
    assert.deepEqual(names.filter((name) => name !== 'constructor' && !new RegExp(`\\b${name}\\b`).test(code)), []);
  });

  it("lists the library's error codes in docs/api.md, and no others", () => {
    const section = read('docs', 'api.md').split('\n## Error codes\n')[1];
    const listed = section.match(/^\|[^|]+/gm).join().match(/(?<=`)[A-Z_]+(?=`)/g);
    assert.deepEqual([...new Set(listed)].sort(), [...codesInSource()].sort());
  });
});
