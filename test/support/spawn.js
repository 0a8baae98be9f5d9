'use strict';

// Every test makes its guests here, so that they are cleaned up, and so that
// GREEN_THREADS_TEST_ISOLATION can run the same suite on another tier.

const assert = require('node:assert/strict');
const { GreenThread, SharedIsolate } = require('../..');
const { hostTableSizes } = require('./tables');
require('./seed');

const isolation = process.env.GREEN_THREADS_TEST_ISOLATION;
const spawned = new Set();

const MEMORY_LIMITS = ['maxMemoryMb', 'maxOldGenerationSizeMb', 'maxYoungGenerationSizeMb'];
const sharedIsolate = new SharedIsolate();

/** Memory limits are a SharedIsolate's, so a guest that has some gets one to itself. */
function inSharedIsolate(options) {
  const limits = options?.resourceLimits;
  if (!MEMORY_LIMITS.some((name) => limits?.[name] !== undefined)) return { isolation: sharedIsolate, ...options };
  const rest = Object.entries(limits).filter(([name]) => !MEMORY_LIMITS.includes(name));
  return { isolation: new SharedIsolate({ resourceLimits: limits }), ...options, resourceLimits: Object.fromEntries(rest) };
}

function withTier(options) {
  if (isolation === 'shared-isolate' && !options?.isolation) return inSharedIsolate(options);
  return isolation ? { isolation, ...options } : options;
}

/** Skips a test on tiers that lack what it needs. docs/isolation.md lists each such difference. */
function skipOn(test, ...tiers) {
  if (tiers.includes(isolation)) test.skip();
}

function track(thread) {
  spawned.add(thread);
  return thread;
}

function spawn(source = '', options = undefined) {
  return track(new GreenThread(source, withTier(options)));
}

function spawnModule(source, options) {
  return spawn(source, { type: 'module', ...options });
}

function spawnFile(path, options) {
  return track(GreenThread.fromFile(path, withTier(options)));
}

/** The value of one expression in a fresh guest. */
function evaluate(source, options) {
  return spawn('', options).evaluate(source);
}

afterEach('stop the guests', async function () {
  const threads = [...spawned];
  spawned.clear();
  await Promise.all(threads.map((thread) => thread.terminate()));
  try {
    for (const thread of threads) {
      for (const [table, size] of Object.entries(hostTableSizes(thread))) {
        assert.equal(size, 0, `the host's ${table} table outlived its guest`);
      }
    }
  } catch (error) {
    // Throwing from a root hook would skip the rest of the suite.
    this.test.error(error);
  }
});

module.exports = { skipOn, spawn, spawnModule, spawnFile, evaluate, withTier };
