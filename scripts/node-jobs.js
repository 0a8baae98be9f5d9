'use strict';
// Runs the jobs in test/fixtures/node-jobs, each in a guest with default options. A job does real work with a
// popular package or one of Node's modules, and expected.json has what plain Node returns.
//
//   node scripts/node-jobs.js [--folder where-to-install] [--isolation process] [job...]
const assert = require('node:assert/strict');
const { execSync } = require('node:child_process');
const fs = require('node:fs');
const { tmpdir } = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { GreenThread, packages } = require('..');

const FIXTURES = path.join(__dirname, '../test/fixtures/node-jobs');
const expected = require(path.join(FIXTURES, 'expected.json'));
const manifest = require(path.join(FIXTURES, 'package.json'));

/**
 * Installs only what these jobs import.
 * @param {string} root
 * @param {string[]} names
 */
function install(root, names) {
  fs.cpSync(path.join(FIXTURES, 'jobs'), path.join(root, 'jobs'), { recursive: true });
  const sources = names.map((name) => fs.readFileSync(path.join(root, 'jobs', `${name}.mjs`), 'utf8')).join();
  const needed = Object.entries(manifest.dependencies).filter(([name]) => sources.includes(`'${name}'`) || sources.includes(`'${name}/`));
  const isInstalled = ([name, version]) => {
    const file = path.join(root, 'node_modules', name, 'package.json');
    return fs.existsSync(file) && JSON.parse(fs.readFileSync(file, 'utf8')).version === version;
  };
  if (needed.every(isInstalled)) return;
  fs.writeFileSync(path.join(root, 'package.json'), JSON.stringify({ ...manifest, dependencies: Object.fromEntries(needed) }));
  execSync('npm install --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel=error', { cwd: root, stdio: 'inherit' });
}

/**
 * @param {string} root
 * @param {string} name
 * @param {object} options
 */
async function runJob(root, name, options) {
  const thread = GreenThread.fromFile(path.join(root, 'jobs', `${name}.mjs`), { ...packages({ root }), ...options });
  try {
    const result = await thread.call('run', [], { timeoutMs: 120_000 });
    assert.deepEqual(JSON.parse(JSON.stringify(result)), expected[name]);
  } finally {
    await thread.terminate();
  }
}

async function main() {
  const { values: { folder, ...options }, positionals } = parseArgs({
    allowPositionals: true,
    options: { folder: { type: 'string' }, isolation: { type: 'string' } },
  });
  const names = positionals.length ? positionals : Object.keys(expected);
  const root = folder ?? fs.mkdtempSync(path.join(tmpdir(), 'green-threads-jobs-'));
  let passed = 0;
  try {
    install(root, names);
    for (const name of names) {
      const failure = await runJob(root, name, options).then(() => void passed++, (error) => error);
      console.log(failure ? `FAIL ${name}: ${(failure.cause ?? failure).stack}` : `ok   ${name}`);
    }
  } finally {
    if (!folder) fs.rmSync(root, { recursive: true });
  }
  console.log(`${passed} of ${names.length} jobs give Node's answer`);
  process.exitCode = passed === names.length ? 0 : 1;
}

main();
