'use strict';
// The hooks of src/engine/codec.h that a guest may never need.
const { main } = require('./base/exports');
const { dispatch } = require('./dispatch');

/** @typedef {import('../rpc/outgoing').Outgoing} Outgoing */

const host = () => require('./base/host').host;

module.exports = {
  /** No hook: for main.js to call ahead of time. */
  resolveNames: () => void [require('./base/host'), require('../rpc/outgoing')],
  dispatch,
  get claim() {
    return require('../rpc/outgoing').claim;
  },
  get describe() {
    return require('../rpc/outgoing').describe;
  },
  revive: (/** @type {unknown} */ descriptions, /** @type {number[]} */ handles) => require('../rpc/outgoing').revive(descriptions, handles, host()),
  cloneError: (/** @type {string} */ message) => require('../rpc/errors').cloneError(message),
  /** @type {typeof import('../rpc/refusals').refuseValue} */
  refuseValue: (message, root, place, unclaimed) => require('../rpc/refusals').refuseValue(message, root, place, unclaimed),
  applyNotes: (/** @type {unknown} */ notes) => require('../rpc/notes').applyNotes(notes, main.host),
  get walk() {
    return require('./base/outgoing-walk').walk;
  },
  isSound: () => require('./self-check').isSound(),
  statusError: (/** @type {number} */ status) => require('../rpc/errors').statusError(status),
  uncaught: (/** @type {unknown} */ error) => require('./base/uncaught').reportUncaught(error),
  /** @type {typeof import('./base/uncaught').reportUnhandled} */
  unhandled: (reason, promise) => require('./base/uncaught').reportUnhandled(reason, promise),
  /** @type {typeof import('./base/uncaught').reportHandledLate} */
  handledLate: (reason, promise) => require('./base/uncaught').reportHandledLate(reason, promise),
  /** @type {typeof import('./modules/graph').importDynamically} */
  importModule: (specifier, referrer, attributes) => require('./modules/graph').importDynamically(specifier, referrer, attributes),
  /** @type {typeof import('./modules/meta').fillMeta} */
  fillMeta: (meta, module) => require('./modules/meta').fillMeta(meta, module),
  runTicks: () => require('./base/ticks').runTicks(),

  get fetch() {
    return require('./web/fetch-handler').serve;
  },

  // For the calls that src/engine/direct_calls.cc cannot finish alone.
  newOutgoing: (/** @type {boolean} */ isData) => new (require('../rpc/outgoing').Outgoing)(host(), undefined, isData),
  conclude: (/** @type {Outgoing} */ outgoing, /** @type {boolean} */ wasSent) => outgoing.conclude(wasSent),
  /** @type {import('../rpc/peer').Peer['settle']} */
  settle: (id, flags, invocation, result, isData) => host().settle(id, flags, invocation, result, isData),
  /** @type {import('../rpc/peer').Peer['refuse']} */
  refuse: (id, flags, invocation, error) => host().refuse(id, flags, invocation, error),
};
