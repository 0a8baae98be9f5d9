'use strict';
// With deep stubs, a promise crosses as a stub of a function that returns it. The receiver calls that at once.
const { cloneError, tooMany } = require('./errors');
const { SafeWeakMap, disposeSymbol, isArray, promiseThen, toStringTagSymbol } = require('./intrinsics');
const { Limit, RefType } = require('./protocol');
const realm = require('./realm');
const { compound, kinds } = require('./references');

/** How many of the other side's promises are pending. @type {WeakMap<object, { count: number }>} */
const pendingOf = new SafeWeakMap();

const ignore = () => {};

/** @param {any} value */
const isPromise = (value) => realm.typeOf(value) === 'uncloneable' && value[toStringTagSymbol] === 'Promise';

/** @type {import('./references').RefKind} */
const promiseKind = {
  claim(promise, { peer }) {
    if (!peer?.isDeep || !isPromise(promise)) return undefined;
    const { describe, undo } = /** @type {import('./references').Claim} */ (peer.claim(() => promise, undefined));
    // It may reject before the receiver's call arrives.
    return compound(RefType.PROMISE, undefined, [{ describe, undo, commit: () => void promiseThen(promise, undefined, ignore) }]);
  },
  revive({ 2: description }, incoming) {
    const { peer } = incoming;
    if (!peer || !isArray(description)) throw cloneError('A reference is malformed');
    const ask = /** @type {any} */ (kinds[RefType.FUNCTION].revive([RefType.FUNCTION, description[1]], incoming));
    if (!pendingOf.has(peer)) pendingOf.set(peer, { count: 0 });
    const pending = /** @type {{ count: number }} */ (pendingOf.get(peer));
    // One that never settles costs its sender nothing, and stays here for good.
    const promise = pending.count < Limit.CALLS ? ask() : undefined;
    ask[disposeSymbol]();
    if (!promise) throw tooMany('pending promises');
    pending.count++;
    const onSettled = () => void pending.count--;
    // This also keeps the other side from causing an unhandled rejection here.
    promiseThen(promise, onSettled, onSettled);
    return promise;
  },
};

kinds[RefType.PROMISE] = promiseKind;

module.exports = { isPromise };
