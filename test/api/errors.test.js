'use strict';

const assert = require('node:assert/strict');
const { isNativeError } = require('node:util').types;
const { outcome, rejection } = require('../support/events');
const { spawn, spawnModule } = require('../support/spawn');

// Each route gives what arrives on the host when `make()` is thrown at its far end.
const routes = {
  'an evaluation': (make) => rejection(spawn().evaluate(`throw (${make})()`)),
  'an export': async (make) => {
    const { fail } = await spawnModule(`export function fail() { throw (${make})(); }`).exports;
    return rejection(fail());
  },
  "the 'error' event": async (make) => (await outcome(spawn(`throw (${make})()`))).errors[0],
  'the host, through a guest and back': (make) => {
    const fail = () => {
      throw make();
    };
    return rejection(spawn('', { env: { fail } }).evaluate('env.fail()'));
  },
};

for (const [route, arrive] of Object.entries(routes)) {
  describe(`an error from ${route}`, () => {
    it('is a real error of its built-in class', async () => {
      for (const Class of [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError]) {
        const error = await arrive(new Function(`return new ${Class.name}('text')`));
        assert.ok(isNativeError(error));
        assert.equal(Object.getPrototypeOf(error), Class.prototype);
        assert.equal(error.message, 'text');
        assert.deepEqual(Object.keys(error), []);
      }
    });

    it('keeps its name, stack and data, own or inherited', async () => {
      const error = await arrive(function origin() {
        class QuotaError extends RangeError {}
        Object.assign(QuotaError.prototype, { name: 'QuotaError', status: 429 });
        return Object.assign(new QuotaError('full'), { code: 'E_QUOTA', used: new Map([['a', 1]]) });
      });
      assert.equal(Object.getPrototypeOf(error), RangeError.prototype);
      assert.deepEqual(
        [error.name, error.message, error.code, error.status, error.used],
        // A host's error keeps its objects to itself.
        ['QuotaError', 'full', 'E_QUOTA', 429, route.startsWith('the host') ? undefined : new Map([['a', 1]])],
      );
      // A guest is told nothing of the host's files.
      assert.match(error.stack, route.startsWith('the host') ? /^QuotaError: full\n {4}at async .*errors\.test\.js:\d+:\d+\)$/ : /at origin /);
    });

    it('has its cause and errors copied the same way', async () => {
      const error = await arrive(() => {
        const inner = Object.assign(new TypeError('inner'), { code: 'E_INNER' });
        return new AggregateError([inner, 2], 'all', { cause: inner });
      });
      assert.ok(error instanceof AggregateError);
      assert.ok(error.cause instanceof TypeError);
      assert.deepEqual([error.cause.code, error.errors[0].code, error.errors[1]], ['E_INNER', 'E_INNER', 2]);
    });

    it('bears a cause that is a cycle', async () => {
      const error = await arrive(() => {
        const looped = new Error('looped');
        looped.cause = looped;
        return looped;
      });
      assert.equal(error.message, 'looped');
    });

    it('leaves out what cannot be cloned, and getters', async () => {
      const error = await arrive(() => {
        const made = Object.assign(new Error('text'), { kept: 1, fn() {}, deep: { tag: Symbol() } });
        return Object.defineProperty(made, 'computed', { enumerable: true, get: () => 1 });
      });
      assert.deepEqual({ ...error }, { kept: 1 });
    });

    it('stays a DOMException', async () => {
      const error = await arrive(() => new DOMException('gone', 'NotFoundError'));
      assert.ok(error instanceof DOMException);
      assert.deepEqual([error.name, error.message, error.code], ['NotFoundError', 'gone', 8]);
    });

    it('is cloned if it is no error, or else turned to a string', async () => {
      assert.deepEqual(await arrive(() => ({ status: [404] })), { status: [404] });
      assert.equal(await arrive(() => null), null);
      assert.equal(await arrive(() => undefined), undefined);
      assert.equal(await arrive(() => Symbol('tag')), 'Symbol(tag)');
      assert.equal(typeof (await arrive(() => ({ __proto__: null, fn() {} }))), 'string');
    });

    it('cannot choose its prototype with a __proto__ key', async () => {
      const error = await arrive(() =>
        Object.defineProperty(new TypeError('text'), '__proto__', { value: { planted: true }, enumerable: true }),
      );
      assert.equal(Object.getPrototypeOf(error), TypeError.prototype);
      assert.equal(error.planted, undefined);
      assert.equal({}.planted, undefined);
    });

    it('cannot choose its class with a name', async () => {
      const error = await arrive(() => Object.assign(new Error('text'), { name: 'Function' }));
      assert.equal(Object.getPrototypeOf(error), Error.prototype);
      assert.equal(error.name, 'Function');
    });
  });
}
