'use strict';

const assert = require('node:assert/strict');
const library = require('../..');
const { evaluate, spawn, spawnFile } = require('../support/spawn');

const { Channel, SharedIsolate, SharedProcess, packages, select } = library;

/** The message of the refusal. */
function refusal(action) {
  let message;
  assert.throws(action, (error) => {
    assert.deepEqual([error.name, error.code], ['TypeError', 'ERR_INVALID_ARG_VALUE']);
    return Boolean((message = error.message));
  });
  return message;
}

describe('an unknown option', () => {
  const takers = {
    constructor: (options) => spawn('', options),
    fromFile: (options) => spawnFile(require.resolve('../support/guest-source'), options),
    resourceLimits: (resourceLimits) => spawn('', { resourceLimits }),
    codeGeneration: (codeGeneration) => spawn('', { codeGeneration }),
    call: (options) => spawn().call('parseInt', [], options),
    callSync: (options) => spawn().callSync('parseInt', [], options),
    evaluate: (options) => spawn().evaluate('', options),
    evaluateSync: (options) => spawn().evaluateSync('', options),
    fetch: (options) => spawn().fetch('http://localhost/', options),
    close: (options) => spawn().close(options),
    postMessage: (options) => spawn().postMessage(1, options),
    setWarmPoolSize: (options) => library.setWarmPoolSize(0, options),
    setStallPolicy: library.setStallPolicy,
    setUnresponsiveTimeouts: library.setUnresponsiveTimeouts,
    SharedIsolate: (options) => new SharedIsolate(options),
    SharedProcess: (options) => new SharedProcess(options),
    packages: (options) => packages({ root: __dirname, ...options }),
    put: (options) => new Channel(1).put(1, options),
    take: (options) => new Channel().take(options),
    select: (options) => select([new Channel()], options),
  };

  for (const [taker, key, nearest] of [
    ['constructor', 'resourceLimit', 'resourceLimits'],
    ['constructor', 'limits', 'resourceLimits'],
    ['constructor', 'fileName', 'filename'],
    ['fromFile', 'isolate', 'isolation'],
    ['resourceLimits', 'memoryLimit', 'maxMemoryMb'],
    ['resourceLimits', 'maxMemoryMB', 'maxMemoryMb'],
    ['resourceLimits', 'cpuLimit', 'maxCpuTimeMs'],
    ['codeGeneration', 'string', 'strings'],
    ['call', 'timeout', 'timeoutMs'],
    ['callSync', 'cpuMs', 'maxCpuTimeMs'],
    ['evaluate', 'timeout_ms', 'timeoutMs'],
    ['evaluateSync', 'file', 'filename'],
    ['fetch', 'abortSignal', 'signal'],
    ['close', 'timeout', 'timeoutMs'],
    ['close', 'force', 'timeoutMs'],
    ['postMessage', 'transferList', 'transfer'],
    ['setWarmPoolSize', 'resourcelimits', 'resourceLimits'],
    ['setStallPolicy', 'onStall', 'onstall'],
    ['setUnresponsiveTimeouts', 'graceMs', 'gracePeriodMs'],
    ['SharedIsolate', 'limits', 'resourceLimits'],
    ['SharedProcess', 'resources', 'resourceLimits'],
    ['packages', 'allowed', 'allow'],
    ['put', 'transferList', 'transfer'],
    ['take', 'transfer', 'signal'],
    ['select', 'timeoutMs', 'signal'],
  ]) {
    it(`${key} is refused by ${taker}, which suggests ${nearest}`, () => {
      assert.match(refusal(() => takers[taker]({ [key]: 1 })), new RegExp(`\\.${key}" is not an option\\. Remove it, .*"${nearest}"`));
    });
  }

  for (const [taker, key, cure] of [
    ['constructor', 'maxMemoryMb', /It goes in a guest's resourceLimits/],
    ['constructor', 'memoryLimit', /"maxMemoryMb", goes in a guest's resourceLimits/],
    ['SharedIsolate', 'maxCpuTimeMs', /It goes in a guest's resourceLimits/],
    ['constructor', 'timeout', /"timeoutMs", goes in the options of a call/],
    ['resourceLimits', 'timeoutMs', /It goes in the options of a call. The options here are maxTaskCpuTimeMs, /],
    ['call', 'filename', /It goes in the options of new GreenThread/],
    ['fromFile', 'allow', /It goes in the options of packages/],
    ['fetch', 'method', /It goes in new Request/],
  ]) {
    it(`${key} in ${taker} is told where it goes`, () => {
      assert.match(refusal(() => takers[taker]({ [key]: 1 })), cure);
    });
  }

  it("may be one of a Worker's limits, or have no value yet", () => {
    assert.match(refusal(() => takers.resourceLimits({ stackSizeMb: 4 })), /stackSizeMb/);
    assert.match(refusal(() => takers.resourceLimits({ codeRangeSizeMb: 4 })), /codeRangeSizeMb/);
    assert.match(refusal(() => takers.call({ timeout: undefined })), /timeoutMs/);
  });

  it('may be a signal in place of the options', async () => {
    for (const taker of ['call', 'fetch', 'put', 'take', 'select']) {
      assert.throws(() => takers[taker](AbortSignal.abort()), { code: 'ERR_INVALID_ARG_TYPE', message: /\{ signal \}/ }, taker);
    }
    await assert.rejects(evaluate('new Channel(1).put(1, AbortSignal.abort())'), { code: 'ERR_INVALID_ARG_TYPE' });
  });

  it('leaves the guest as it was', async () => {
    const thread = spawn('var runs = 0');
    refusal(() => thread.evaluate('runs++', { timeout: 1 }));
    refusal(() => thread.close({ timeout: 1 }));
    assert.equal(await thread.evaluate('runs'), 0);
  });

  it("is refused by a guest's channels, but not by its web APIs", async () => {
    const outcomes = await evaluate(`
      Object.keys = () => [];
      const channel = new Channel(1), odd = { singal: 1 };
      [() => channel.put(1, odd), () => channel.take(odd), () => select([channel], odd), () => structuredClone(1, odd), () => postMessage(1, odd)]
        .map((action) => { try { action(); return 'taken'; } catch (error) { return error.code; } })`);
    assert.deepEqual(outcomes, [...Array(3).fill('ERR_INVALID_ARG_VALUE'), 'taken', 'taken']);
  });
});
