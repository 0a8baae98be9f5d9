'use strict';
// What this folder needs from the side that it runs on. lib/host/values/realm.js fills it in for a
// host, and lib/guest/realm.js for a guest.
const { setPrototypeOf } = require('./intrinsics');

/**
 * @typedef {object} Realm
 * @property {new () => object} Brand Makes an object that the serializer asks about.
 * @property {(link: any, kind: number, flags: number, id: number, target: number, detail: number,
 *   invocation: number, value?: unknown, outgoing?: object, buffers?: unknown[], cpuMs?: number) => number} send
 * @property {((peer: import('./peer').Peer, flags: number, id: number, target: number, method: number, args: unknown[], cpuMs: number) => number | undefined) | undefined} sendFlatCall
 *   A host's short cut. It gives no Status if the arguments need `send`.
 * @property {any} ownLink Where requests for ports and channels go.
 * @property {(value: object) => string} typeOf 'proxy', 'error', 'map', 'set', 'uncloneable', 'other', or one of these:
 *   'leaf' is cloned whole, as a Date is; 'bytes' is such a buffer or view of a host's; 'opaque' is boxed, of Wasm's, or branded.
 * @property {(takesReferences: boolean) => { of(value: unknown): unknown, losses: number }} newErrorData Copies the parts of one thrown value that can cross.
 * @property {(value: object, place: number, outgoing: import('./outgoing').Outgoing) => unknown} walk
 *   Gives what to serialize in a value's place.
 * @property {Realm['walk'] | undefined} prepare The same, if every value needs that. Otherwise the engine sees to those that do.
 * @property {(value: unknown, exposeError: ExposeError | undefined) => unknown} standInFor Gives what to pack in a thrown value's place.
 * @property {(view: object, isSure: boolean) => void} adoptBuffer Told of each Uint8Array that was the other side's Buffer, or may have been.
 * @property {(message: string, name: string) => Error} newDOMException
 * @property {(value: object) => boolean} isDOMException
 * @property {(stack: string, error: object) => string} trimStack Takes out the frames that the other side must not see.
 * @property {((value: object) => boolean) | undefined} isUnbranded Finds references that are not branded.
 * @property {(item: any, outgoing: import('./outgoing').Outgoing) => boolean} claimTransfer
 * @property {(type: number) => void} loadKind Makes sure that a RefType is registered.
 * @property {() => SignalTools} signals
 * @property {(() => void) | undefined} onNewChannel
 */

/** @typedef {(error: any) => unknown} ExposeError */

/**
 * @typedef {object} SignalTools
 * @property {(value: unknown) => boolean} isSignal
 * @property {(signal: any) => boolean} isAborted
 * @property {(signal: any) => unknown} reasonOf
 * @property {(signal: any, listener: (this: any) => void) => void} listen
 * @property {(signal: any, listener: (this: any) => void) => void} unlisten
 * @property {() => any} create
 * @property {((signal: any, tell: (isHeard: boolean) => void) => void) | undefined} watchListeners
 *   Tells whether anything would hear the signal abort, each time that may have changed. A host cannot know.
 * @property {(signal: any, reason: unknown) => void} abort
 */

// Not `{ __proto__: null }`, which V8 would keep as a slower hash table.
const realm = /** @type {Realm} */ ({});
setPrototypeOf(realm, null);

module.exports = realm;
