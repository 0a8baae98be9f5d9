'use strict';
// Usage: node scripts/copy-protocol.js check|fix
//
// Copies numbers from src/core/message/protocol_table.h into JavaScript: the literal after a comment that holds
// only a macro's name gets that macro's value. They are copied in place, since each further file that a guest
// had to load would slow its start.

const { execFileSync } = require('node:child_process');
const { readFileSync, readdirSync, writeFileSync } = require('node:fs');
const path = require('node:path');

const ROOT = path.join(__dirname, '..');
const TABLE = 'src/core/message/protocol_table.h';
const COPY = /\/\* (GT_\w+) \*\/ (\{[^}]*\}|[^,;\n]+)/g;
const LONGEST_LINE = 100;

/** @param {string} source */
const preprocess = (source) =>
  execFileSync('cc', ['-E', '-P', '-include', TABLE, '-'], { cwd: ROOT, input: source, encoding: 'utf8' }).trim();

/**
 * @param {string} macro
 * @param {boolean} isTable
 */
function literalOf(macro, isTable) {
  const text = preprocess(isTable ? `#define ROW(name, number, ...) name: number,\n${macro}(ROW)` : macro);
  if (text.includes(macro)) throw new Error(`${TABLE} has no ${macro}`);
  if (!isTable) return text;
  const rows = text.split(',').slice(0, -1).map((row) => row.trim());
  const line = `{ ${rows.join(', ')} }`;
  return line.length <= LONGEST_LINE ? line : `{\n${rows.map((row) => `  ${row},\n`).join('')}}`;
}

const mode = process.argv[2];
if (mode !== 'check' && mode !== 'fix') throw new Error('The mode must be check or fix');
for (const folder of ['lib', 'test']) {
  for (const name of readdirSync(path.join(ROOT, folder), { recursive: true, encoding: 'utf8' })) {
    if (!name.endsWith('.js') || name.includes('node_modules')) continue;
    const file = path.join(ROOT, folder, name);
    const source = readFileSync(file, 'utf8');
    const current = source.replace(COPY, (_, macro, old) => `/* ${macro} */ ${literalOf(macro, old.startsWith('{'))}`);
    if (current === source) continue;
    if (mode === 'fix') {
      writeFileSync(file, current);
    } else {
      console.error(`${folder}/${name} differs from ${TABLE}. Run \`npm run format\`.`);
      process.exitCode = 1;
    }
  }
}
