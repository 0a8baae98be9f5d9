'use strict';

// Holds the table in docs/modules.md to what a guest has, and that to Node's own list of each module's exports.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const { builtinModules } = require('node:module');
const path = require('node:path');
const { root } = require('../support/child');
const { spawn } = require('../support/spawn');

const OUTCOMES = ['works', 'ERR_ACCESS_DENIED', 'ERR_GREEN_THREAD_UNSUPPORTED'];

const namesIn = (cell) => cell.match(/(?<=`)[\w/]+(?=`)/g) ?? [];

/** Each row has the functions that it names, with their outcomes, and the outcome of all the rest. */
function readTable() {
  const section = fs.readFileSync(path.join(root, 'docs/modules.md'), 'utf8').split("## Node's built-ins")[1].split('\n## ')[0];
  return section.match(/^\| `.*/gm).map((line) => {
    const [, modules, ...cells] = line.split('|').slice(0, 5);
    const named = new Map(cells.flatMap((cell, i) => namesIn(cell).map((name) => [name, OUTCOMES[i]])));
    return { modules: namesIn(modules), named, rest: OUTCOMES[cells.findIndex((cell) => /^ All/.test(cell))] };
  });
}

/** Calls each function with no arguments. */
async function probe(id, outcomes) {
  const exports = process.getBuiltinModule(`node:${id}`);
  const found = {};
  for (const name of Object.keys(exports)) {
    found[name] = 'data';
    if (typeof exports[name] !== 'function') continue;
    const error = await (async () => exports[name]())().then(() => undefined, (thrown) => thrown);
    found[name] = !outcomes.includes(error?.code) ? 'works' : error.message.includes(name) ? error.code : 'fails without its name';
  }
  return found;
}

describe("the table of Node's modules", function () {
  this.timeout(60_000);
  const rows = readTable();
  const ids = builtinModules.map((id) => id.replace('node:', '')).filter((id) => id[0] !== '_');
  let nodes;

  // Loading some of them changes a process, or warns.
  before(() => {
    const list = `JSON.stringify(${JSON.stringify(ids)}.map((id) => Object.keys(require('node:' + id))))`;
    nodes = JSON.parse(execFileSync(process.execPath, ['-p', list], { encoding: 'utf8', stdio: 'pipe', env: {} }));
  });

  it('has every module, with all its exports and their true outcomes', async () => {
    const thread = spawn('', { nodeCompat: true, console: false, fetch: () => new Response() });
    const wrong = [];
    for (const { modules, named, rest } of rows) {
      const unseen = new Set(named.keys());
      for (const id of modules) {
        const found = await thread.evaluate(`(${probe})('${id}', ${JSON.stringify(OUTCOMES)})`);
        const missing = id === 'constants' ? [] : (nodes[ids.indexOf(id)] ?? []).filter((name) => name[0] !== '_' && !(name in found));
        wrong.push(...missing.map((name) => `${id}.${name} is missing`));
        for (const [name, outcome] of Object.entries(found)) {
          unseen.delete(name);
          if (outcome !== 'data' && outcome !== (named.get(name) ?? rest)) wrong.push(`${id}.${name}: ${outcome}`);
        }
      }
      wrong.push(...Array.from(unseen, (name) => `${modules} has no ${name}`));
    }
    wrong.push(...ids.filter((id) => !rows.some(({ modules }) => modules.includes(id))).map((id) => `${id} has no row`));
    assert.deepEqual(wrong, []);
  });

  it("leaves out only Node's old internal modules, which load too", async () => {
    const internal = builtinModules.filter((id) => id[0] === '_');
    const loaded = await spawn('', { nodeCompat: true }).evaluate(`${JSON.stringify(internal)}.filter(process.getBuiltinModule)`);
    assert.deepEqual(loaded, internal);
  });
});
