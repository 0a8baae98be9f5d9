'use strict';
// What Node's modules have of the runtime, besides its timers, its console and lib/guest/web/. Each of these is safe in a guest's hands.
const { main } = require('../../base/exports');
const native = require('../../base/native');

/** From this size on, Node keeps a string outside V8's heap. */
const LARGE_TEXT = 1 << 19;

/** @type {typeof native.bytesToText} */
function bytesToText(view, start, end, encoding) {
  if (end - start >= LARGE_TEXT) native.makeRoom(end - start);
  return native.bytesToText(view, start, end, encoding);
}

/**
 * @param {object} promise
 * @returns {{ state: string, value: unknown }}
 */
function promiseState(promise) {
  const { 0: state, 1: value } = native.peek(promise);
  return { state, value: state === 'proxy' ? undefined : value };
}

module.exports = {
  bytesToText,
  classOf: native.classOf,
  compareBytes: native.compareBytes,
  /** V8 looks for an interrupt as a function starts, but not as a native does. @type {typeof native.findBytes} */
  findBytes: (text, start, end, word, wordStart, wordEnd, from, backward) => native.findBytes(text, start, end, word, wordStart, wordEnd, from, backward),
  getStores: native.getStores,
  promiseState,
  setStores: native.setStores,
  textToBytes: native.textToBytes,
  utf8Size: native.utf8Size,
  /** @type {(callback: Function, args: unknown[]) => void} */
  addTick: (callback, args) => require('../../base/ticks').addTick(callback, args),
  /** For a package that copies every built-in as it loads. @type {<T>(load: () => T) => T} */
  withoutTraps: (load) => (main.withoutTraps ? main.withoutTraps(load) : load()),
  /** @param {string} filename */
  createRequire: (filename) => require('../../modules/require').createRequire(filename),
  /** @type {typeof import('../../modules/files').findFile} */
  findFile: (path, wanted) => require('../../modules/files').findFile(path, wanted),
  /** @type {typeof import('../../modules/files').findFileSync} */
  findFileSync: (path, wanted) => require('../../modules/files').findFileSync(path, wanted),
  /** @param {object} object */
  markAsUncloneable: (object) => require('../../base/outgoing-walk').markAsUncloneable(object),
  /** @param {object} prototype */
  sendAsBuffers: (prototype) => require('../../base/outgoing-walk').walkOutgoing(prototype),
};
