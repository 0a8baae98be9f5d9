'use strict';

// The body of a Request or Response. One made of text or bytes, or of chunks from the host, stays
// so until someone asks for its stream, and most handlers never load the streams at all.

const { parseJson, push, toStringTagSymbol } = require('../../rpc/intrinsics');
const { bufferOf, concatBytes, copyBytes, isBytes, viewBytes } = require('../../rpc/safe/bytes');
const { awaitable, copyMembers, isInstance } = require('../../rpc/safe/objects');
const { headersOf, suggestType, toValue } = require('./headers');
const { isObject, toUSVString, typeError } = require('./idl');
const { decodeUtf8, encodeUtf8, withoutByteOrderMark } = require('./utf8');

/** @typedef {import('node:stream/web').ReadableStream} Stream */
/** @typedef {import('../../rpc/streams').ChunkReceiver} ChunkReceiver */
/** @typedef {{ body: Body | null, headers: import('./headers').Headers | string }} MessageState */

const TEXT_TYPE = 'text/plain;charset=UTF-8';

const streams = () => require('./streams');

function unusable() {
  return typeError('ERR_INVALID_STATE', 'The body has already been read, or is locked');
}

class Body {
  /** @type {string | Uint8Array | undefined} Shared with clones, so never changed. */
  #content;
  /** @type {Stream | undefined} */
  #stream;
  /** @type {ChunkReceiver | undefined} */
  #arriving;
  #taken = false;

  /** @param {string | Uint8Array | Stream} source */
  constructor(source) {
    if (typeof source === 'string' || isBytes(source)) this.#content = source;
    else this.#stream = source;
  }

  /** @param {ChunkReceiver} chunks */
  static arriving(chunks) {
    const body = new Body('');
    body.#content = undefined;
    body.#arriving = chunks;
    return body;
  }

  get stream() {
    if (this.#stream) return this.#stream;
    const content = this.#content ?? '';
    const stream = this.#arriving
      ? require('../../rpc/streams').streamOver(streams().ReadableStream, this.#arriving, true)
      : streams().streamOfBytes(typeof content === 'string' ? encodeUtf8(content) : content);
    if (this.#taken) stream.getReader().read();
    this.#stream = stream;
    this.#content = this.#arriving = undefined;
    return stream;
  }

  get used() {
    return this.#taken || (this.#stream !== undefined && streams().isDisturbed(this.#stream));
  }

  requireUsable() {
    if (this.used || this.#stream?.locked) throw unusable();
  }

  /** What `take` would give, leaving it here. */
  peek() {
    this.requireUsable();
    return this.#stream || this.#arriving ? this.stream : /** @type {string | Uint8Array} */ (this.#content);
  }

  /**
   * Uses the body up, if it is a text of at most that length.
   * @param {number} maxLength
   */
  takeText(maxLength) {
    const content = this.#content;
    if (typeof content !== 'string' || content.length > maxLength) return undefined;
    this.#taken = true;
    this.#content = undefined;
    return content;
  }

  /** Middleware copies a response with `new Response(old.body, old)`. This gets back the bytes, and so their length. */
  unwrap() {
    const stream = this.#stream;
    const content = stream && streams().contents.get(stream);
    if (!content) return;
    this.requireUsable();
    stream.getReader().cancel();
    this.#stream = undefined;
    this.#content = content;
  }

  /** Uses the body up. If it is a stream, the caller must lock it. */
  take() {
    const source = this.peek();
    this.markUsed();
    return source;
  }

  /**
   * Uses the body up.
   * @returns {string | Uint8Array | import('../../rpc/streams').SourceReader}
   */
  open() {
    const chunks = this.#arriving;
    if (!chunks) {
      const source = this.take();
      return isStream(source) ? source.getReader() : source;
    }
    this.#arriving = undefined;
    this.markUsed();
    return chunks;
  }

  markUsed() {
    this.#taken = true;
    this.#content = undefined;
  }

  /** Uses the body up, and gives a new Body with its content. */
  move() {
    if (this.#arriving) return Body.arriving(/** @type {ChunkReceiver} */ (this.open()));
    const source = this.take();
    return new Body(isStream(source) ? source.pipeThrough(new (streams().TransformStream)()) : source);
  }

  clone() {
    const source = this.peek();
    if (!isStream(source)) return new Body(source);
    const { 0: kept, 1: given } = source.tee();
    this.#stream = kept;
    return new Body(given);
  }
}

/**
 * @param {string | Uint8Array | Stream} source
 * @returns {source is Stream}
 */
function isStream(source) {
  return typeof source !== 'string' && !isBytes(source);
}

/**
 * Goes by tags first, so as to load only the class of the value at hand.
 * @param {unknown} value
 * @returns {{source: string | Uint8Array | Stream, type?: string}}
 */
function extract(value) {
  if (typeof value === 'string') return { source: toUSVString(value), type: TEXT_TYPE };
  const bytes = viewBytes(value);
  if (bytes) return { source: copyBytes(bytes) };
  const tag = isObject(value) ? value[toStringTagSymbol] : undefined;
  if (tag === 'ReadableStream' && isInstance(value, streams().ReadableStream)) {
    if (value.locked || streams().isDisturbed(value)) throw unusable();
    return { source: value };
  }
  if (tag === 'FormData') {
    return require('./form-codec').encodeForm(/** @type {any} */ (value));
  }
  if (tag === 'URLSearchParams') {
    return { source: `${value}`, type: 'application/x-www-form-urlencoded;charset=UTF-8' };
  }
  const blobBytes = tag === undefined ? undefined : require('./blob').bytesOfBlob(value);
  if (blobBytes) return { source: blobBytes, type: toValue(/** @type {any} */ (value).type) };
  return { source: toUSVString(value), type: TEXT_TYPE };
}

/**
 * Makes a body of what a constructor was given, and sets its default Content-Type.
 * @param {unknown} value
 * @param {MessageState} state
 */
function createBody(value, state) {
  const { source, type } = extract(value);
  if (type) suggestType(state, type);
  return new Body(source);
}

/**
 * @param {Body | null} body
 * @returns {Promise<string | Uint8Array[]>}
 */
async function readAll(body) {
  const reader = body?.open() ?? '';
  if (typeof reader === 'string') return reader;
  if (isBytes(reader)) return [reader];
  /** @type {Uint8Array[]} */
  const chunks = [];
  for (let next; !(next = await awaitable(reader.read())).done; ) {
    if (!isBytes(next.value)) {
      throw typeError('ERR_INVALID_ARG_TYPE', 'Each chunk of a body must be a Uint8Array');
    }
    push(chunks, next.value);
  }
  return chunks;
}

/** @param {Body | null} body */
async function readBytes(body) {
  const all = await awaitable(readAll(body));
  return typeof all === 'string' ? encodeUtf8(all) : concatBytes(all);
}

/** @param {Body | null} body */
async function readText(body) {
  const all = await awaitable(readAll(body));
  return withoutByteOrderMark(
    typeof all === 'string' ? all : decodeUtf8(all.length === 1 ? all[0] : concatBytes(all)),
  );
}

/**
 * Adds the members that Request and Response share.
 * @param {Function} type
 * @param {(self: any) => MessageState} stateOf
 */
function defineBodyMembers(type, stateOf) {
  const members = {
    get body() {
      return stateOf(this).body?.stream ?? null;
    },
    get bodyUsed() {
      return stateOf(this).body?.used ?? false;
    },
    async arrayBuffer() {
      return bufferOf(await awaitable(readBytes(stateOf(this).body)));
    },
    async blob() {
      const { body } = stateOf(this);
      const all = await awaitable(readAll(body));
      const { parseMediaType, serializeMediaType } = require('./media-type');
      const { Blob } = require('./blob');
      const mediaType = parseMediaType(headersOf(stateOf(this)).get('content-type'));
      return new Blob(typeof all === 'string' ? [all] : all, {
        type: mediaType && serializeMediaType(mediaType),
      });
    },
    async bytes() {
      return await awaitable(readBytes(stateOf(this).body));
    },
    async formData() {
      const { body } = stateOf(this);
      const bytes = await awaitable(readBytes(body));
      return require('./form-codec').decodeForm(bytes, headersOf(stateOf(this)).get('content-type'));
    },
    async json() {
      return parseJson(await awaitable(readText(stateOf(this).body)));
    },
    async text() {
      return await awaitable(readText(stateOf(this).body));
    },
  };
  copyMembers(type.prototype, members);
}

module.exports = { Body, createBody, defineBodyMembers, isStream };
