'use strict';
const { classOf } = require('../support/runtime');

const arrayTypeOf = /** @type {AnyFunction} */ (Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), Symbol.toStringTag)?.get);
const BOXES = ['NumberObject', 'StringObject', 'BooleanObject', 'BigIntObject', 'SymbolObject'];

/** @type {(...names: string[]) => (value: unknown) => boolean} */
const isOneOf = (...names) => (value) => names.includes(classOf(value));

/** @type {(tag: string) => (value: any) => boolean} */
const hasTag = (tag) => (value) => typeof value === 'object' && value?.[Symbol.toStringTag] === tag && Object.getPrototypeOf(value) !== Object.prototype;

/** @type {Record<string, (value: unknown) => boolean>} */
const types = {
  isAnyArrayBuffer: isOneOf('ArrayBuffer', 'SharedArrayBuffer'),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: isOneOf('AsyncFunction', 'AsyncGeneratorFunction'),
  isGeneratorFunction: isOneOf('GeneratorFunction', 'AsyncGeneratorFunction'),
  isBoxedPrimitive: isOneOf(...BOXES),
  isCryptoKey: hasTag('CryptoKey'),
  isKeyObject: hasTag('KeyObject'),
  isEventTarget: (value) => value instanceof require('../../web/events').EventTarget,
  // Only an addon can make one.
  isExternal: () => false,
};
for (const name of [
  ...BOXES, 'ArgumentsObject', 'ArrayBuffer', 'DataView', 'Date', 'GeneratorObject', 'Map', 'MapIterator', 'ModuleNamespaceObject', 'NativeError',
  'Promise', 'Proxy', 'RegExp', 'Set', 'SetIterator', 'SharedArrayBuffer', 'TypedArray', 'WeakMap', 'WeakSet',
]) types[`is${name}`] = isOneOf(name);
for (const name of ['Int8', 'Uint8', 'Uint8Clamped', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float16', 'Float32', 'Float64', 'BigInt64', 'BigUint64']) {
  types[`is${name}Array`] = (value) => arrayTypeOf.call(value) === `${name}Array`;
}

module.exports = types;
