'use strict';

// Runs six plugins, four of which misbehave. None can harm the host or another plugin.

const { readFileSync } = require('node:fs');
const path = require('node:path');
const { GreenThread } = require('green-threads');

const read = (name) => readFileSync(path.join(__dirname, 'plugins', `${name}.mjs`), 'utf8');
// A stub takes no options. Sent home it is the hook again, so run() makes a call of it that can be billed.
const entryOf = (name) => `export { default } from '/plugins/${name}.mjs'; export const run = (hook, ...args) => hook(...args);`;
const config = new Map([['suffix', '!'], ['separator', ' ']]);

async function runPlugin(name, text) {
  const say = (line) => console.log(`  [${name}] ${line}`);
  const plugin = new GreenThread(entryOf(name), {
    type: 'module',
    // A plugin can import only what is listed here, and call only what it is given.
    modules: { [`/plugins/${name}.mjs`]: read(name), '/plugins/shared.mjs': read('shared') },
    stubs: 'deep', // Functions cross inside objects: the host's API one way, and hooks the other.
    uncaught: 'report',
    callLimits: { timeoutMs: 30_000, maxCpuTimeMs: 200 },
    resourceLimits: { maxTaskCpuTimeMs: 1000, maxMemoryMb: 32 },
  }).on('uncaught', (error) => say(`lives on after: ${error.message}`));
  const onusage = ({ cpuTimeMs }) => say(`billed ${cpuTimeMs.toFixed(1)} ms`);
  try {
    const api = { getConfig: (key) => config.get(key), log: say };
    const { title, hooks } = await plugin.call('default', [api], { onusage });
    console.log(`${title}: ${await plugin.call('run', [hooks.transform, text], { onusage })}`);
    if (hooks.unload) await plugin.call('run', [hooks.unload], { onusage });
  } catch (error) {
    console.log(`${name} failed: ${error.code ?? error}`);
  } finally {
    await plugin.terminate();
  }
}

async function main() {
  for (const name of ['upper', 'reverse', 'careless', 'spin', 'hog', 'fail']) {
    await runPlugin(name, 'hello green threads');
  }
}

main();
