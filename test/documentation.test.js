'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { root } = require('./support/child');

function textOf(folder) {
  const files = fs.readdirSync(path.join(root, folder), { recursive: true }).filter((file) => /\.(js|md)$/.test(file));
  return files.map((file) => fs.readFileSync(path.join(root, folder, file), 'utf8')).join('\n');
}

describe('docs/api.md', () => {
  const reference = fs.readFileSync(path.join(root, 'docs', 'api.md'), 'utf8');

  it("lists each of the library's error codes", () => {
    const uses = textOf('lib').matchAll(/(?:threadError\(|\[Reason\.\w+\]: \[)'([A-Z_]+)'/g);
    const codes = Array.from(uses, ([, name]) => `ERR_GREEN_THREAD_${name}`);
    assert.ok(codes.includes('ERR_GREEN_THREAD_EXITED') && codes.includes('ERR_GREEN_THREAD_STALLED'));
    assert.deepEqual(codes.filter((code) => !reference.includes(`| \`${code}\``)), []);
  });
});
