'use strict';
// A guest's standard output and error are its console, and its input is empty.
const { console } = require('../../base/console');
const { loadBuiltin } = require('../index');
const { StringDecoder } = require('../string_decoder');
const { addTick } = require('./runtime');

/** @type {Record<number, { decoder: any, partial: string }>} */
const outputs = {};

/**
 * The console takes whole lines. The start of one waits for its end, but no longer than the running task.
 * @param {number} fd 1 or 2.
 * @param {string | Uint8Array} chunk
 */
function writeStdio(fd, chunk) {
  const output = (outputs[fd] ??= { decoder: Reflect.construct(StringDecoder, []), partial: '' });
  const print = (/** @type {string} */ text) => console[fd === 1 ? 'log' : 'error']('%s', text);
  const text = output.decoder.write(chunk);
  const end = text.lastIndexOf('\n');
  if (end >= 0) print(output.partial + text.slice(0, end));
  output.partial = end >= 0 ? text.slice(end + 1) : output.partial + text;
  if (!output.partial) return;
  addTick(() => {
    if (output.partial) print(output.partial);
    output.partial = '';
  }, []);
}

/** @param {number} fd */
function openStdio(fd) {
  const { Readable, Writable } = loadBuiltin('stream');
  if (fd === 0) return Object.assign(Readable.from([], { objectMode: false }), { fd });
  /** @type {AnyFunction} */
  const write = (chunk, _encoding, done) => {
    writeStdio(fd, chunk);
    done();
  };
  return Object.assign(new Writable({ write }), { fd, _isStdio: true });
}

module.exports = { openStdio, writeStdio };
