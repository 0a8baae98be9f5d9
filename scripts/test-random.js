'use strict';
// Runs the tests that make random choices again and again, each time with a fresh seed, until one
// fails or the time is up.
// Usage: npm run test:random -- [--minutes 10] [--core] [test files]
const { spawnSync } = require('node:child_process');
const { randomInt } = require('node:crypto');
const { readFileSync, readdirSync } = require('node:fs');
const path = require('node:path');
const { parseArgs } = require('node:util');

const root = path.join(__dirname, '..');
const { values, positionals } = parseArgs({
  options: { minutes: { type: 'string', default: '10' }, core: { type: 'boolean' } },
  allowPositionals: true,
});

function randomTests() {
  const files = readdirSync(path.join(root, 'test'), { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.test.js')).map((name) => `test/${name}`);
  return files.filter((file) => /fast-check|support\/seed|support\/differential/.test(readFileSync(path.join(root, file), 'utf8')));
}

const mocha = ['node_modules/mocha/bin/mocha.js', '--no-config', '--timeout', '60000', '--reporter', 'dot', '--require', './test/support/seed.js'];
const command = values.core
  ? ['make', '--no-print-directory', '-j2', '-C', 'test/core']
  : [process.execPath, ...mocha, ...(positionals.length ? positionals : randomTests())];

const end = Date.now() + Number(values.minutes) * 60_000;
let passed = 0;
do {
  const seed = randomInt(2 ** 29);
  console.log(`SEED=${seed}`);
  const { status } = spawnSync(command[0], command.slice(1), { cwd: root, stdio: 'inherit', env: { ...process.env, SEED: `${seed}` } });
  if (status !== 0) {
    console.error(`A test failed. To repeat it:\nSEED=${seed} ${command.join(' ')}`);
    process.exit(1);
  }
  passed++;
} while (Date.now() < end);
console.log(`Seeds that passed: ${passed}`);
