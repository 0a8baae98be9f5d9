'use strict';
const { lazyGlobals } = require('../support/lazy');
const { unsupported } = require('../support/refusals');

module.exports = lazyGlobals(
  unsupported('stream/web', 'ReadableStreamTee'),
  'ReadableStream ReadableStreamDefaultReader ReadableStreamBYOBReader ReadableStreamBYOBRequest ReadableByteStreamController ' +
    'ReadableStreamDefaultController TransformStream TransformStreamDefaultController WritableStream WritableStreamDefaultWriter ' +
    'WritableStreamDefaultController ByteLengthQueuingStrategy CountQueuingStrategy TextEncoderStream TextDecoderStream ' +
    'CompressionStream DecompressionStream',
);
