'use strict';

// Runs a page's JavaScript blocks as a user would, in a project that has the package installed.
//
// - A block is a whole program: an ES module, or CommonJS if its language is `cjs`.
// - Each `// => text` comment states one line that it prints, and it may print nothing else.
// - A block whose first line is a comment with a path, like `// plugins/a.mjs`, is a file for the
//   page's programs. One of them must name it.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { root, runNode } = require('./child');
const { makeFolder } = require('./folder');

const EXTENSIONS = { js: 'mjs', javascript: 'mjs', mjs: 'mjs', cjs: 'cjs' };
const UNRUNNABLE = /^(?:[cm]?ts|typescript|[jt]sx|[cm]?js\W.*)$/;

/** For the samples that import from npm. Copied, since packages() follows no link out of its root. */
const INSTALLED = ['nanoid', 'ws'];

const fileNameOf = ({ source }) => /^\/\/ ([\w/-]+\.[cm]?js)\n/.exec(source)?.[1];

const statedOutput = (source) => Array.from(source.matchAll(/\/\/ => (.*)$/gm), ([, line]) => `${line}\n`).join('');

function makeProject(files) {
  const project = makeFolder({ ...files, 'node_modules/green-threads': { linkTo: root } });
  for (const name of INSTALLED) {
    fs.cpSync(path.join(root, 'node_modules', name), path.join(project, 'node_modules', name), { recursive: true });
  }
  return project;
}

/** @returns {Promise<number>} How many programs ran. */
async function runSamples(blocks) {
  assert.deepEqual(blocks.filter(({ language }) => UNRUNNABLE.test(language)), [], 'these samples cannot be run');
  const samples = blocks.filter(({ language }) => Object.hasOwn(EXTENSIONS, language));
  const programs = samples.filter((sample) => !fileNameOf(sample));
  const files = Object.fromEntries(samples.filter(fileNameOf).map((sample) => [fileNameOf(sample), sample.source]));
  for (const name of Object.keys(files)) {
    assert.ok(programs.some(({ source }) => source.includes(name)), `no sample runs ${name}`);
  }
  const cwd = makeProject(files);
  for (const { language, source, heading } of programs) {
    const main = `sample.${EXTENSIONS[language]}`;
    fs.writeFileSync(path.join(cwd, main), source);
    const outcome = await runNode([main], { cwd });
    assert.deepEqual({ heading, ...outcome }, { heading, code: 0, signal: null, stdout: statedOutput(source), stderr: '' });
  }
  return programs.length;
}

/** Shell blocks install and serve, so they are only read: for npm scripts and files that are not there. */
function missingFromCommands(blocks) {
  const { scripts } = require('../../package.json');
  const text = blocks.filter(({ language }) => language === 'sh').map(({ source }) => source).join('\n');
  const named = text.match(/(?<=npm run )\w[\w:-]*/g) ?? [];
  const paths = text.match(/(?<=^|\s)(?:\.ci|benchmark|examples|scripts|test)\/[\w./-]+(?=\s|$)/g) ?? [];
  return [...named.filter((name) => !scripts[name]), ...paths.filter((file) => !fs.existsSync(path.join(root, file)))];
}

module.exports = { missingFromCommands, runSamples };
