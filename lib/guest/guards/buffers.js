'use strict';
// Resizable and growable buffers take their pages straight from the system.
const { apply, global, lookupGetter } = require('../../rpc/intrinsics');
const native = require('../native');
const { argument, guardConstructor, guardMethod } = require('./wrap');

/** @param {unknown} buffer */
const hold = (buffer) => (native.holdingOf(buffer) ? require('./holdings').hold(buffer) : buffer);

/**
 * @param {'ArrayBuffer' | 'SharedArrayBuffer'} name
 * @param {string} growing The name of the method that makes one larger.
 */
function guardBuffers(name, growing) {
  const { prototype } = global[name];
  const sizeOf = lookupGetter(prototype, 'byteLength');
  const maximumOf = lookupGetter(prototype, 'maxByteLength');
  guardConstructor(global, name, (make, args) => (args.length > 1 ? hold(make()) : make()));
  guardMethod(prototype, growing, (original, buffer, args) => {
    if (native.holdingOf(buffer) !== buffer || !buffer) return apply(original, buffer, args);
    hold(buffer);
    const size = +argument(args, 0);
    const growth = size - apply(sizeOf, buffer, []);
    if (growth > 0 && size < apply(maximumOf, buffer, []) + 1) native.makeRoom(growth);
    return apply(original, buffer, [size]);
  });
}

guardBuffers('ArrayBuffer', 'resize');
guardBuffers('SharedArrayBuffer', 'grow');
guardMethod(ArrayBuffer.prototype, 'transfer', (original, buffer, args) => hold(apply(original, buffer, args)));
