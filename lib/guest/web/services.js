'use strict';

const native = require('../base/native');

/**
 * What src/web/ and src/engine/web.cc give the web globals, node:crypto and node:zlib. A function that takes
 * `out` gives the size it wrote there. One that takes `owner` gives the id of a handle, which is closed when that
 * object is collected. Any gives -1 if it fails, or -2 if the guest has no room. Flags are 0 or 1. Keys are packed as
 * src/web/key.h says.
 * @typedef {object} WebNative
 * @property {() => number} now Monotonic milliseconds.
 * @property {(text: string) => number} utf8Length
 * @property {(text: string, out: Uint8Array) => number} writeUtf8
 * @property {(bytes: Uint8Array) => string} readUtf8
 * @property {(bytes: Uint8Array) => string} readLatin1
 * @property {(units: Uint16Array) => string} readUtf16
 * @property {(out: ArrayBufferView) => number} fillRandom
 * @property {(digest: string, data: Uint8Array, out: Uint8Array) => number} digest
 * @property {(digest: string, key: Uint8Array, data: Uint8Array, out: Uint8Array) => number} hmac
 * @property {(digest: string, password: Uint8Array, salt: Uint8Array, rounds: number,
 *   out: Uint8Array) => number} pbkdf2
 * @property {(cipher: string, encrypt: number, key: Uint8Array, iv: Uint8Array,
 *   additional: Uint8Array, tagSize: number, data: Uint8Array, out: Uint8Array) => number} cipher
 * @property {(type: string, bits: number, exponent: number, out: Uint8Array) => number} generateKey
 * @property {(type: string, key: Uint8Array, out: Uint8Array) => number} checkKey
 * @property {(curve: string, secret: Uint8Array, out: Uint8Array) => number} publicPoint
 * @property {(encoding: number, der: Uint8Array, out: Uint8Array) => number} decodeKey Writes the type as a first field.
 * @property {(type: string, encoding: number, key: Uint8Array, out: Uint8Array) => number} encodeKey
 * @property {(cipher: string, passphrase: Uint8Array, pkcs8: Uint8Array, out: Uint8Array) => number} encryptKey
 * @property {(passphrase: Uint8Array, der: Uint8Array, out: Uint8Array) => number} decryptKey
 * @property {(type: string, key: Uint8Array, digest: string, scheme: number, saltSize: number,
 *   hashOrMessage: Uint8Array, out: Uint8Array) => number} sign
 * @property {(type: string, key: Uint8Array, digest: string, scheme: number, saltSize: number,
 *   hashOrMessage: Uint8Array, signature: Uint8Array) => number} verify Gives 1, 0 or -1.
 * @property {(operation: number, padding: number, key: Uint8Array, digest: string, label: Uint8Array,
 *   data: Uint8Array, out: Uint8Array) => number} rsaCrypt
 * @property {(type: string, key: Uint8Array, peer: Uint8Array, out: Uint8Array) => number} agree
 * @property {(password: Uint8Array, salt: Uint8Array, cost: number, blockSize: number, lanes: number,
 *   out: Uint8Array) => number} scrypt
 * @property {(one: Uint8Array, other: Uint8Array) => number} equalBytes In constant time.
 * @property {(out: Uint8Array) => number} lastFailure
 * @property {(id: number) => void} closeHandle
 * @property {(out: Uint8Array) => number} listDigests Each name ends with a zero.
 * @property {(out: Uint8Array) => number} listCiphers
 * @property {(digest: string) => number} digestSize 0 if its output can have any size.
 * @property {(cipher: string, out: Uint8Array) => number} describeCipher
 * @property {(owner: object, digest: string) => number} openHash
 * @property {(owner: object, digest: string, key: Uint8Array) => number} openHmac
 * @property {(owner: object, id: number) => number} copyHash
 * @property {(id: number, data: Uint8Array) => number} updateHash
 * @property {(id: number, out: Uint8Array) => number} finishHash `out` has the digest's own size.
 * @property {(owner: object, cipher: string, encrypt: number, key: Uint8Array, iv: Uint8Array,
 *   tagSize: number) => number} openCipher
 * @property {(id: number, pads: number) => number} setPadding
 * @property {(id: number, additional: Uint8Array, messageSize: number) => number} authenticate
 * @property {(id: number, tag: Uint8Array) => number} exchangeTag A cipher writes it, and a decipher reads it.
 * @property {(id: number, data: Uint8Array, out: Uint8Array) => number} updateCipher
 * @property {(id: number, out: Uint8Array) => number} finishCipher
 * @property {(owner: object, compresses: number, format: number, windowBits: number, level: number, memLevel: number,
 *   strategy: number, dictionary: Uint8Array) => number} openZlib
 * @property {(owner: object, compresses: number, parameters: ArrayBufferView) => number} openBrotli
 * @property {(id: number, flush: number, data: Uint8Array, room: Uint8Array, progress: Int32Array) => number} runZlib
 *   As src/web/codec.h says.
 * @property {WebNative['runZlib']} runBrotli
 * @property {(id: number, level: number, strategy: number) => number} tuneZlib
 * @property {(data: Uint8Array, sum: Uint32Array) => number} crc32 Goes on from `sum`, and updates it.
 */

/**
 * Each gives a serialized URL, or undefined if there is none.
 * @typedef {object} UrlParser
 * @property {(input: string, base?: string) => string | undefined} parseUrl
 * @property {(href: string, part: string, value: string) => string | undefined} updateUrl
 */

module.exports = /** @type {WebNative & Partial<UrlParser>} */ (native.web());
