'use strict';
// Usage: node scripts/lint-includes.js [src]
//
// Refuses an #include against the order of the native layers, and V8's headers outside src/engine/.

const { readdirSync, readFileSync } = require('node:fs');
const path = require('node:path');

/** Each folder may include itself and those before it. */
const LAYERS = [
  'core/util', 'core/os', 'core/memory', 'core/message', 'core/sched', 'core/guest', 'core/profile', 'core/monitor',
  'core/host', 'core/process', 'core', 'brotli', 'web', 'engine', 'binding',
];
const V8_HEADER = /^(node\/)?(v8[\w-]*\.h|node(_buffer|_object_wrap)?\.h|(cppgc|libplatform)\/.*)$/;

const root = process.argv[2] ?? path.join(__dirname, '../src');
const files = new Set(readdirSync(root, { recursive: true, encoding: 'utf8' })
  .filter((name) => /\.(c|cc|h)$/.test(name))
  .map((name) => name.replaceAll(path.sep, '/')));

/** What each file includes. Our own headers are named from the root. */
const includes = new Map([...files].map((file) => {
  const found = readFileSync(path.join(root, file), 'utf8').matchAll(/^\s*#\s*include\s*["<](.+?)[">]/gm);
  return [file, [...found].map(([, name]) => {
    const nearby = path.posix.join(path.posix.dirname(file), name);
    return files.has(nearby) ? nearby : path.posix.normalize(name);
  })];
}));

/** @param {string} file */
const rankOf = (file) => LAYERS.indexOf(path.posix.dirname(file));

/** @param {string} header */
function reachesV8(header) {
  const reached = new Set([header]);
  for (const each of reached) for (const next of includes.get(each) ?? []) reached.add(next);
  return [...reached].some((name) => V8_HEADER.test(name));
}

/** @param {string} file @param {string} problem */
function refuse(file, problem) {
  console.error(`src/${file}: ${problem}`);
  process.exitCode = 1;
}

for (const [file, headers] of includes) {
  if (rankOf(file) < 0) {
    refuse(file, 'its folder is not among the layers in scripts/lint-includes.js');
    continue;
  }
  for (const header of headers) {
    if (rankOf(header) > rankOf(file)) refuse(file, `includes ${header}, which is in a higher layer`);
    else if (!file.startsWith('engine/') && reachesV8(header)) refuse(file, `includes V8 through ${header}`);
  }
}
