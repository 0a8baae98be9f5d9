'use strict';

// The Streams standard is web-streams-polyfill's. Only this file and stream-fixes.js rely on its internals.

const { SafeWeakMap } = require('../../rpc/intrinsics');
const { RefType } = require('../../rpc/protocol');
const realm = require('../../rpc/realm');
const { kinds } = require('../../rpc/references');
const { newStreamKind } = require('../../rpc/streams');
const { copyBytes, sizeOf } = require('../../rpc/safe/bytes');
const { isInstance } = require('../../rpc/safe/objects');
const { newWritableKind } = require('../../rpc/writable-streams');

const streams = /** @type {typeof import('node:stream/web')} */ (
  /** @type {unknown} */ (require('web-streams-polyfill'))
);

require('./stream-fixes').fixStreams(streams);

const CHUNK_BYTES = 64 * 1024;

/** What each stream of streamOfBytes() was made of. @type {WeakMap<object, Uint8Array>} */
const contents = new SafeWeakMap();

/**
 * Whether a stream has been read or cancelled. The Fetch standard needs that, and streams have no API for it.
 * @param {any} stream
 * @returns {boolean}
 */
function isDisturbed(stream) {
  return stream._disturbed;
}

/**
 * A byte stream of copies, so that `bytes` can be shared.
 * @param {Uint8Array} bytes
 */
function streamOfBytes(bytes) {
  let offset = 0;
  const stream = new streams.ReadableStream({
    type: 'bytes',
    pull(controller) {
      if (offset < sizeOf(bytes)) controller.enqueue(copyBytes(bytes, offset, (offset += CHUNK_BYTES)));
      if (offset < sizeOf(bytes)) return;
      controller.close();
      /** @type {any} */ (controller).byobRequest?.respond(0);
    },
  });
  contents.set(stream, bytes);
  return stream;
}

const isReadable = (/** @type {object} */ value) => isInstance(value, streams.ReadableStream);
const isWritable = (/** @type {object} */ value) => isInstance(value, streams.WritableStream);

realm.isUnbranded = (value) => isReadable(value) || isWritable(value);
require('../base/outgoing-walk').walkOutgoing();
kinds[RefType.STREAM] = newStreamKind(isReadable, () => streams.ReadableStream);
kinds[RefType.WRITABLE] = newWritableKind(isWritable, () => streams.WritableStream);

module.exports = { ...streams, contents, isDisturbed, streamOfBytes };
