'use strict';
// With deep stubs, an iterator crosses as a stub of a function that takes one step, and an async iterable as a
// stub of one that gives such a stub. Nothing is read until the receiver asks, and that is the back-pressure.
const { cloneError } = require('./errors');
const { apply, asyncDisposeSymbol, asyncIteratorSymbol, define, disposeSymbol, errorClasses, promiseThen, resolved, toStringTagSymbol } = require('./intrinsics');
const realm = require('./realm');
const { awaitable } = require('./safe/objects');
const { releaseHooks } = require('./stubs');
const { packThrown, unpackThrown } = require('./thrown');

/** @typedef {'next' | 'return' | 'throw'} Method */
/** @typedef {(method: Method, value?: unknown) => Promise<{ done: boolean, value: unknown }>} Step */

const ignore = () => {};

/** @param {any} value */
function isGenerator(value) {
  const tag = realm.typeOf(value) === 'uncloneable' && value[toStringTagSymbol];
  return tag === 'Generator' || tag === 'AsyncGenerator';
}

/**
 * Releasing the stub ends an iterator that the other side has begun, as leaving a loop would.
 * @param {any} iterator
 * @returns {Step}
 */
function lendIterator(iterator) {
  let isUnderWay = false;
  /** @type {Step} */
  const step = async (method, value) => {
    if (method !== 'next' && method !== 'return' && method !== 'throw') throw new errorClasses.TypeError('An iterator has no such method');
    isUnderWay = method !== 'return';
    const given = method === 'throw' ? unpackThrown(value) : value;
    if (method === 'throw' && !iterator.throw) throw given;
    if (method === 'return' && !iterator.return) return { done: true, value };
    const result = await awaitable(apply(iterator[method], iterator, [given]));
    const done = !!result.done;
    if (done) isUnderWay = false;
    // `for await` awaits what a plain generator yields.
    return { done, value: iterator[asyncIteratorSymbol] ? result.value : await awaitable(result.value) };
  };
  releaseHooks.set(step, () => void (isUnderWay && promiseThen(awaitable(step('return')), undefined, ignore)));
  return step;
}

/** @param {any} iterable */
const lendIterable = (iterable) => () => lendIterator(iterable[asyncIteratorSymbol]());

/**
 * @param {any} iterator Gets the methods.
 * @param {any} stub Of a Step, or a promise of that.
 * @param {import('./peer').Peer} peer
 */
function borrowIterator(iterator, stub, peer) {
  /** Undefined once it has ended. @type {Promise<any> | undefined} */
  let opened = resolved(stub);
  /** @type {(step: any) => void} */
  const end = (step) => {
    opened = undefined;
    step?.[disposeSymbol]?.();
  };
  /** @type {Step} */
  const take = async (method, value) => {
    let step;
    try {
      step = await awaitable(opened);
      if (!opened && method === 'throw') throw value;
      if (!opened) return { done: true, value: method === 'return' ? value : undefined };
      const result = await awaitable(step(method, method === 'throw' ? packThrown(value, peer.exposeError) : value));
      if (typeof result !== 'object' || result === null) throw cloneError('The step of an iterator is malformed');
      if (result.done) end(step);
      return { done: !!result.done, value: result.value };
    } catch (error) {
      end(step);
      throw error;
    }
  };
  /** @type {(method: Method) => (value?: unknown) => Promise<unknown>} */
  const methodFor = (method) => (value) => {
    const promise = awaitable(take(method, value));
    // As with a stub, the other side's failure is never an unhandled rejection.
    promiseThen(promise, undefined, ignore);
    return promise;
  };
  define(iterator, 'next', methodFor('next'), false);
  define(iterator, 'return', methodFor('return'), false);
  define(iterator, 'throw', methodFor('throw'), false);
  define(iterator, asyncIteratorSymbol, () => iterator, false);
  define(iterator, asyncDisposeSymbol, async () => void (await awaitable(take('return'))), false);
  promiseThen(opened, undefined, ignore);
  return iterator;
}

/**
 * @param {object} iterable Gets the method.
 * @param {() => Promise<Step>} open A stub.
 * @param {import('./peer').Peer} peer
 */
function borrowIterable(iterable, open, peer) {
  define(iterable, asyncIteratorSymbol, () => borrowIterator({}, open(), peer), false);
}

module.exports = { borrowIterable, borrowIterator, isGenerator, lendIterable, lendIterator };
