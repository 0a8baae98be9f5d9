'use strict';
// Node's streams as the web's, and the web's as Node's.
const { ReadableStream, WritableStream } = require('../../web/streams');
const { abortError, invalidType } = require('../support/errors');
const { addTick } = require('../support/runtime');

/** Calls back outside the promise, so that what the callback throws is no rejection. @type {(promise: Promise<unknown>, done: AnyFunction) => void} */
const thenCall = (promise, done) => void promise.then(() => addTick(done, []), (error) => addTick(done, [error ?? abortError()]));

/**
 * @param {any} Class Readable, Writable or Duplex.
 * @param {{ readable?: any, writable?: any }} sides
 * @param {object} [options]
 */
function fromWeb(Class, sides, options) {
  if ('readable' in sides && !(sides.readable instanceof ReadableStream)) throw invalidType('readableStream', 'an instance of ReadableStream', sides.readable);
  if ('writable' in sides && !(sides.writable instanceof WritableStream)) throw invalidType('writableStream', 'an instance of WritableStream', sides.writable);
  const reader = sides.readable?.getReader();
  const writer = sides.writable?.getWriter();
  const fail = (/** @type {unknown} */ error) => stream.destroy(error ?? abortError());
  const stream = new Class({ ...options, .../** @type {Functions} */ ({
    read: () => reader.read().then((/** @type {any} */ { done, value }) => stream.push(done ? null : value)).catch(fail),
    write: (chunk, _encoding, done) => thenCall(writer.ready.then(() => writer.write(chunk)), done),
    final: (done) => thenCall(writer.close(), done),
    destroy(error, done) {
      thenCall(Promise.allSettled([reader?.cancel(error), error ? writer?.abort(error) : writer?.close()]), () => done(error));
    },
  }) });
  reader?.closed.catch(fail);
  writer?.closed.catch(fail);
  return stream;
}

/** @param {any} error */
const forWeb = (error) => (error.code === 'ERR_STREAM_PREMATURE_CLOSE' ? abortError(error) : error);

/** @type {AnyFunction} */
function readableToWeb(stream, finished, options) {
  if (typeof stream?._readableState !== 'object') throw invalidType('streamReadable', 'an instance of stream.Readable', stream);
  const { readableObjectMode: holdsObjects, readableHighWaterMark: highWaterMark } = stream;
  let isCancelled = false;
  return new ReadableStream({
    start(controller) {
      stream.pause().on('data', (/** @type {any} */ chunk) => {
        if (isCancelled) return;
        controller.enqueue(chunk instanceof Uint8Array && !holdsObjects ? new Uint8Array(chunk) : chunk);
        if (Number(controller.desiredSize) <= 0) stream.pause();
      });
      finished(stream, { writable: false }, (/** @type {unknown} */ error) => {
        if (error) controller.error(forWeb(error));
        else if (!isCancelled) controller.close();
      });
    },
    pull: () => void stream.resume(),
    cancel(reason) {
      isCancelled = true;
      stream.destroy(reason);
    },
  }, options?.strategy ?? { highWaterMark, size: (/** @type {any} */ chunk) => (holdsObjects ? 1 : chunk.length) });
}

/** @type {AnyFunction} */
function writableToWeb(stream, finished) {
  if (typeof stream?.write !== 'function' || typeof stream.on !== 'function') throw invalidType('streamWritable', 'an instance of stream.Writable', stream);
  /** @type {Promise<void>} */
  const ended = new Promise((resolve, reject) => finished(stream, { readable: false }, (/** @type {unknown} */ error) => (error ? reject(forWeb(error)) : resolve())));
  /** @type {AnyFunction | undefined} */
  let failWrite;
  return new WritableStream({
    start: (controller) => void ended.catch((error) => {
      failWrite?.(error);
      controller.error(error);
    }),
    write: (chunk) => new Promise((resolve, reject) => {
      failWrite = reject;
      if (stream.write(chunk)) resolve();
      else stream.once('drain', resolve);
    }),
    close: () => (stream.end(), ended),
    abort: (reason) => void stream.destroy(reason ?? abortError()),
  }, { highWaterMark: stream.writableObjectMode ? stream.writableHighWaterMark : 1 });
}

module.exports = { fromWeb, readableToWeb, writableToWeb };
