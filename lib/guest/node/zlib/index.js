'use strict';
const { ZLIB_CODES } = require('../../web/compression-codec');
const services = require('../../web/services');
const { callLater } = require('../support/callbacks');
const { checkInteger } = require('../support/errors');
const { toBytes, toData } = require('../support/input');
const { unsupported } = require('../support/refusals');
const constants = require('./constants');
const { KINDS, toSettings } = require('./settings');
const classes = require('./streams');
const { runWhole } = require('./whole');

/** @type {AnyFunction} */
function crc32(data, value = 0) {
  const bytes = toData(data, 'data');
  const sum = Uint32Array.of(checkInteger(value, 'value', 0, 0xffffffff));
  services.crc32(bytes, sum);
  return sum[0];
}

/**
 * Checks the arguments, and gives the work.
 * @type {(name: string, data: unknown, options: any) => () => unknown}
 */
function prepare(name, data, options) {
  const settings = toSettings(KINDS[name], options);
  const input = toBytes(data, 'buffer');
  return () => {
    if (options?.info) {
      const engine = new classes[name](options);
      return { buffer: engine._processChunk(input, settings.finishFlush), engine };
    }
    const codec = settings.open();
    try {
      return runWhole(codec, input, settings.finishFlush, settings);
    } finally {
      codec.close();
    }
  };
}

/** @type {Record<string, any>} */
const zlib = {
  crc32,
  constants,
  codes: Object.freeze(Object.fromEntries(ZLIB_CODES.flatMap((code, at) => [[code, 2 - at], [2 - at, code]]))),
  ...classes,
  ...unsupported('zlib', 'ZstdCompress ZstdDecompress createZstdCompress createZstdDecompress zstdCompress zstdCompressSync zstdDecompress zstdDecompressSync'),
  ...unsupported('zlib', 'ZipBuffer ZipEntry ZipFile crc32c createZipArchive createZipArchiveSync getMaxZipContentSize setMaxZipContentSize zipFiles'),
};

for (const name of Object.keys(KINDS)) {
  const verb = name[0].toLowerCase() + name.slice(1);
  Object.assign(zlib, /** @type {Functions} */ ({
    [`create${name}`]: (options) => new classes[name](options),
    [`${verb}Sync`]: (data, options) => prepare(name, data, options)(),
    [verb](data, options, callback) {
      const work = prepare(name, data, typeof options === 'function' ? undefined : options);
      callLater(typeof options === 'function' ? options : callback, () => [work()]);
    },
  }));
}
for (const [name, value] of Object.entries(constants)) {
  if (!name.startsWith('BROTLI')) Object.defineProperty(zlib, name, { value });
}

module.exports = zlib;
