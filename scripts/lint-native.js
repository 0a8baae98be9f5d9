'use strict';
// Usage: node scripts/lint-native.js format|fix|tidy|musl [file...]
//
// Runs clang-format, clang-tidy or musl's compiler over the given files, or over all native code.

const { execFile } = require('node:child_process');
const { existsSync, mkdirSync, readdirSync, symlinkSync } = require('node:fs');
const { availableParallelism, machine } = require('node:os');
const path = require('node:path');
const { promisify } = require('node:util');

const ROOT = path.join(__dirname, '..');
const ONLY_FOR_WINDOWS = path.join(ROOT, 'scripts/windows');
const NODE_HEADERS = path.join(process.execPath, '../../include/node');

function nativeFiles() {
  return ['src', 'test', 'benchmark/bare', 'scripts/windows'].flatMap((folder) => readdirSync(path.join(ROOT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.(c|cc|h)$/.test(name) && !name.includes('node_modules'))
    .map((name) => path.join(ROOT, folder, name)));
}

/** @param {string} file */
function compilerFlags(file) {
  const common = ['-D_GNU_SOURCE', '-DGT_VERSION=0', `-I${ROOT}/src`, '-isystem', NODE_HEADERS, '-Wall', '-Wextra'];
  if (file.endsWith('.c')) return [...common, '-std=c11'];
  const addonApi = path.dirname(require.resolve('node-addon-api'));
  return [...common, '-std=c++20', '-fno-exceptions', '-fno-rtti', '-DNAPI_VERSION=9',
    '-DNAPI_DISABLE_CPP_EXCEPTIONS', '-isystem', addonApi];
}

/** @param {string} file */
const unitAround = (file) => (/(?<!unit)\.cc$/.test(file) ? path.join(file, '../unit.cc') : '');

/** The path analyser's own bound for a quick run: a third of its usual one. */
const FEWER_PATHS = ['-Xclang', '-analyzer-config', '-Xclang', 'max-nodes=75000'].map((flag) => `--extra-arg=${flag}`);

/** The path analyser takes a minute for each file that includes V8. @param {string} file */
const checksFor = (file) => (file.endsWith('.cc') ? ['--checks=-clang-analyzer-*'] : FEWER_PATHS);

/** musl-gcc sees none of the system's headers. This folder holds the kernel's, without glibc's. */
function kernelHeaders() {
  const folder = path.join(ROOT, 'node_modules/.cache/kernel-headers');
  mkdirSync(folder, { recursive: true });
  for (const name of ['linux', 'asm-generic', `${machine()}-linux-gnu/asm`]) {
    const link = path.join(folder, path.basename(name));
    if (!existsSync(link)) symlinkSync(path.join('/usr/include', name), link);
  }
  return folder;
}

/**
 * Compiles for musl, without linking. All code for one C library is in C files.
 * @param {string} file
 */
const muslCheck = (file) => ['musl-gcc', '-isystem', kernelHeaders(), '-fsyntax-only', '-Werror', ...compilerFlags(file), file];

/** @type {Record<string, (files: string[]) => string[][]>} */
const COMMANDS = {
  format: (files) => [['clang-format', '--dry-run', '--Werror', ...files]],
  fix: (files) => [['clang-format', '-i', ...files]],
  // Headers, and the parts of a unit.cc, are checked through the files that include them.
  tidy: (files) => files
    .filter((file) => !file.endsWith('.h') && !file.startsWith(ONLY_FOR_WINDOWS) && !files.includes(unitAround(file)))
    .map((file) => ['clang-tidy', '--quiet', ...checksFor(file), file, '--', ...compilerFlags(file)]),
  musl: (files) => files.filter((file) => /^src\/.*\.c$/.test(path.relative(ROOT, file))).map(muslCheck),
};

/** @param {string[][]} queue */
async function work(queue) {
  for (let command; (command = queue.pop());) {
    await promisify(execFile)(command[0], command.slice(1), { maxBuffer: Infinity }).catch((error) => {
      console.error(error.code === 'ENOENT' ? `${error.path} is not installed.` : error.stdout || error.stderr);
      process.exitCode = 1;
    });
  }
}

const [mode, ...files] = process.argv.slice(2);
if (!Object.hasOwn(COMMANDS, mode)) throw new Error(`The mode must be one of: ${Object.keys(COMMANDS).join(', ')}`);
const queue = COMMANDS[mode](files.length ? files : nativeFiles());
for (let i = 0; i < availableParallelism(); i++) work(queue);
