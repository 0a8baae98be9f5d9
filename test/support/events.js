'use strict';

const { setTimeout: sleep } = require('node:timers/promises');

/** The next `count` values of an event. Rejects if the emitter fails first. */
function collect(emitter, event, count) {
  return new Promise((resolve, reject) => {
    const values = [];
    const onValue = (value) => {
      if (values.push(value) < count) return;
      emitter.off(event, onValue).off('error', reject);
      resolve(values);
    };
    emitter.on(event, onValue);
    if (event !== 'error') emitter.on('error', reject);
  });
}

function messages(emitter, count) {
  return collect(emitter, 'message', count);
}

async function nextMessage(emitter) {
  return (await messages(emitter, 1))[0];
}

/** All that a guest emits from now until it exits. */
function outcome(thread) {
  return new Promise((resolve) => {
    const seen = { messages: [], errors: [] };
    thread.on('message', (value) => seen.messages.push(value));
    thread.on('error', (error) => seen.errors.push(error));
    thread.on('exit', (code) => resolve({ ...seen, code }));
  });
}

/** The reason of a promise that must reject. */
function rejection(promise) {
  return promise.then(
    (value) => {
      throw new Error('Missing expected rejection', { cause: value });
    },
    (reason) => reason,
  );
}

/** Waits for a state that no event announces. */
async function until(condition, timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`Still false: ${condition}`);
    await sleep(2);
  }
}

/** What `assert.throws` and `assert.rejects` take to match one of the library's codes. */
function coded(suffix) {
  return { code: `ERR_GREEN_THREAD_${suffix}` };
}

module.exports = { coded, collect, messages, nextMessage, outcome, rejection, sleep, until };
