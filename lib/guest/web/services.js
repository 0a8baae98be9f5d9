'use strict';

const native = require('../base/native');

/**
 * What src/web/ and src/engine/web.cc give the web globals. A function that takes
 * `out` gives the size it wrote there, or -1. Flags are 0 or 1. Keys are packed as
 * src/web/key.h says.
 * @typedef {object} WebNative
 * @property {() => number} now Monotonic milliseconds.
 * @property {(text: string) => number} utf8Length
 * @property {(text: string, out: Uint8Array) => number} writeUtf8
 * @property {(bytes: Uint8Array) => string} readUtf8
 * @property {(bytes: Uint8Array) => string} readLatin1
 * @property {(units: Uint16Array) => string} readUtf16
 * @property {(input: string, base?: string) => string | undefined} parseUrl
 * @property {(href: string, part: string, value: string) => string | undefined} updateUrl
 * @property {(encoding: string, bytes: Uint8Array, flush: number, fatal: number,
 *   unfinishedCount: Uint8Array, out: Uint16Array) => number} decodeText
 * @property {(out: ArrayBufferView) => number} fillRandom
 * @property {(digest: string, data: Uint8Array, out: Uint8Array) => number} digest
 * @property {(digest: string, key: Uint8Array, data: Uint8Array, out: Uint8Array) => number} hmac
 * @property {(digest: string, password: Uint8Array, salt: Uint8Array, rounds: number,
 *   out: Uint8Array) => number} pbkdf2
 * @property {(cipher: string, encrypt: number, key: Uint8Array, iv: Uint8Array,
 *   additional: Uint8Array, tagSize: number, data: Uint8Array, out: Uint8Array) => number} cipher
 * @property {(type: string, bits: number, exponent: number, out: Uint8Array) => number} generateKey
 * @property {(type: string, key: Uint8Array, out: Uint8Array) => number} checkKey
 * @property {(type: string, isPrivate: number, der: Uint8Array, out: Uint8Array) => number} decodeKey
 * @property {(type: string, isPrivate: number, key: Uint8Array, out: Uint8Array) => number} encodeKey
 * @property {(type: string, key: Uint8Array, digest: string, isPss: number, saltSize: number,
 *   hashOrMessage: Uint8Array, out: Uint8Array) => number} sign
 * @property {(type: string, key: Uint8Array, digest: string, isPss: number, saltSize: number,
 *   hashOrMessage: Uint8Array, signature: Uint8Array) => number} verify Gives 1, 0 or -1.
 * @property {(encrypt: number, key: Uint8Array, digest: string, label: Uint8Array,
 *   data: Uint8Array, out: Uint8Array) => number} oaep
 * @property {(type: string, key: Uint8Array, peer: Uint8Array, out: Uint8Array) => number} agree
 */

// Calling a function is how native code lets V8 preempt or stop the guest.
const checkpoint = () => {};

module.exports = /** @type {WebNative} */ (native.web(checkpoint));
