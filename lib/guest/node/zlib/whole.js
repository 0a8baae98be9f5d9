'use strict';
// Runs a codec over all of its input at once.
const { allocate } = require('../../web/failures');
const { coded } = require('../support/errors');
const { toOutput } = require('../support/input');

const FIRST_CHUNK = 4 * 1024;
const LARGEST_CHUNK = 4 * 1024 * 1024;

const trailingJunk = () => coded('ERR_TRAILING_JUNK_AFTER_STREAM_END', 'Trailing junk found after the end of the compressed stream', TypeError);

/**
 * @param {import('../../web/compression-codec').Codec} codec
 * @param {Uint8Array} input
 * @param {number} flush
 * @param {ReturnType<import('./settings').toSettings>} settings
 */
function runWhole(codec, input, flush, { maxOutputLength, rejectsGarbage }) {
  const chunks = [];
  let size = 0;
  codec.give(input);
  do {
    const chunk = allocate(Math.min(Math.max(FIRST_CHUNK, size), LARGEST_CHUNK));
    const written = codec.step(flush, chunk);
    chunks.push(chunk.subarray(0, written));
    size += written;
    if (size > maxOutputLength) throw coded('ERR_BUFFER_TOO_LARGE', `Cannot create a Buffer larger than ${maxOutputLength} bytes`, RangeError);
  } while (codec.hasMore);
  if (rejectsGarbage && codec.hasInput) throw trailingJunk();
  const whole = allocate(size);
  let offset = 0;
  for (const chunk of chunks) {
    whole.set(chunk, offset);
    offset += chunk.length;
  }
  return toOutput(whole);
}

module.exports = { runWhole, trailingJunk };
