'use strict';
const { isShared, viewBytes } = require('../../../rpc/safe/bytes');
const { allocate } = require('../../web/failures');
const { fillRandom } = require('../../web/random');
const { callLater } = require('../support/callbacks');
const { checkNumber, checkObject, invalidType, outOfRange } = require('../support/errors');
const { toOutput } = require('../support/input');

const MAX_SIZE = 0x7fffffff;
const RANGE = 2 ** 48;

/** @type {(value: any, name: string, max: number) => number} */
function checkSize(value, name, max) {
  if (!(checkNumber(value, name) >= 0 && value <= max)) throw outOfRange(name, `>= 0 && <= ${max}`, value);
  return Math.trunc(value);
}

/** @type {(callback: unknown, work: () => unknown) => any} */
const nowOrLater = (callback, work) => (callback === undefined ? work() : callLater(callback, () => [work()]));

/** The offset and the size count elements. @type {(target: any, offset?: number, size?: number) => () => unknown} */
function prepareFill(target, offset = 0, size = undefined) {
  const bytes = viewBytes(target);
  if (!bytes) throw invalidType('buf', 'an instance of ArrayBuffer or ArrayBufferView', target);
  const unit = target.BYTES_PER_ELEMENT ?? 1;
  const start = checkSize(offset, 'offset', bytes.length / unit) * unit;
  const part = bytes.subarray(start, size === undefined ? undefined : start + checkSize(size, 'size', (bytes.length - start) / unit) * unit);
  return () => {
    if (isShared(part.buffer)) part.set(fillRandom(allocate(part.length)));
    else fillRandom(part);
    return target;
  };
}

/** @type {(min: any, max: any) => () => number} */
function prepareInteger(min, max) {
  if (!Number.isSafeInteger(min)) throw invalidType('min', 'a safe integer', min);
  if (!Number.isSafeInteger(max)) throw invalidType('max', 'a safe integer', max);
  if (max <= min) throw outOfRange('max', `greater than the value of "min" (${min})`, max);
  const range = max - min;
  if (range >= RANGE) throw outOfRange('max - min', `<= ${RANGE - 1}`, range);
  return () => {
    for (;;) {
      const drawn = fillRandom(new Uint8Array(6)).reduce((sum, byte) => sum * 256 + byte, 0);
      // The last, partial round would favour small numbers.
      if (drawn < RANGE - (RANGE % range)) return min + (drawn % range);
    }
  };
}

const webCrypto = () => require('../../web/crypto').crypto;

/** @type {Functions} */
module.exports = {
  randomBytes(size, callback) {
    const count = checkSize(size, 'size', MAX_SIZE);
    return nowOrLater(callback, () => toOutput(fillRandom(allocate(count))));
  },
  randomFillSync: (target, offset, size) => prepareFill(target, offset, size)(),
  randomFill(target, ...rest) {
    const callback = rest.pop();
    const work = prepareFill(target, ...rest);
    callLater(callback, () => [work()]);
  },
  randomInt: (min, max, callback) =>
    (max === undefined || typeof max === 'function' ? nowOrLater(max, prepareInteger(0, min)) : nowOrLater(callback, prepareInteger(min, max))),
  randomUUID(options = {}) {
    checkObject(options, 'options');
    return webCrypto().randomUUID();
  },
  randomUUIDv7() {
    const time = Date.now().toString(16).padStart(12, '0');
    return `${time.slice(0, 8)}-${time.slice(8)}-7${webCrypto().randomUUID().slice(15)}`;
  },
  getRandomValues: (array) => webCrypto().getRandomValues(array),
};
