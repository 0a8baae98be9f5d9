'use strict';
// A guard is a proxy of the built-in, so that its name, length, statics and
// errors stay as they are.
const { Proxy, construct, defineProperty, hasOwn } = require('../../rpc/intrinsics');

/**
 * Keeps the property's attributes.
 * @param {object} owner
 * @param {PropertyKey} key
 * @param {unknown} value
 */
const replace = (owner, key, value) => defineProperty(owner, key, /** @type {any} */ ({ __proto__: null, value }));

/** @typedef {(original: any, self: any, args: any[]) => unknown} Call */

/**
 * Does nothing if this version of V8 lacks the method.
 * @param {any} owner
 * @param {PropertyKey} key
 * @param {Call} call
 */
function guardMethod(owner, key, call) {
  if (hasOwn(owner, key)) replace(owner, key, new Proxy(owner[key], /** @type {any} */ ({ __proto__: null, apply: call })));
}

/**
 * @param {any} owner
 * @param {string} name
 * @param {(make: () => any, args: any[]) => object} create Stands in for `new`.
 * @param {Call} [call] Stands in for a call without it.
 */
function guardConstructor(owner, name, create, call) {
  /** @type {ProxyHandler<any>} */
  const handler = {
    // @ts-expect-error -- A guest may add traps to Object.prototype.
    __proto__: null,
    apply: call,
    construct: (original, args, target) => create(() => construct(original, args, target === guard ? original : target), args),
  };
  const guard = new Proxy(owner[name], handler);
  replace(guard.prototype, 'constructor', guard);
  replace(owner, name, guard);
}

/**
 * Never looks at Array.prototype, where a guest may have put elements.
 * @param {any[]} args
 * @param {number} index
 */
const argument = (args, index) => (index < args.length ? args[index] : undefined);

module.exports = { argument, guardConstructor, guardMethod, replace };
