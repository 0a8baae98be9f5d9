'use strict';

// Runs five plugins, three of which misbehave. None can harm the host or another plugin.

const { readFileSync } = require('node:fs');
const path = require('node:path');
const { GreenThread } = require('green-threads');

const read = (name) => readFileSync(path.join(__dirname, 'plugins', `${name}.mjs`), 'utf8');
const config = new Map([['suffix', '!'], ['separator', ' ']]);

async function runPlugin(name, text) {
  const plugin = new GreenThread(read(name), {
    type: 'module',
    filename: `/plugins/${name}.mjs`,
    // A plugin can import only what is listed here, and call only what is in `env`.
    modules: { '/plugins/shared.mjs': read('shared') },
    env: {
      getConfig: (key) => config.get(key),
      log: (line) => console.log(`  [${name}] ${line}`),
    },
    resourceLimits: { maxTaskCpuTimeMs: 100, maxMemoryMb: 32 },
  });
  try {
    const { transform } = await plugin.exports;
    console.log(`${name}: ${await transform(text)}`);
  } catch (error) {
    // When a limit ends a guest, its pending calls reject with the reason as their cause.
    const reason = error.cause ?? error;
    console.log(`${name} failed: ${reason.code ?? reason}`);
  } finally {
    await plugin.terminate();
  }
}

async function main() {
  for (const name of ['upper', 'reverse', 'spin', 'hog', 'fail']) {
    await runPlugin(name, 'hello green threads');
  }
}

main();
