'use strict';
// Requests to this side's endpoint in the core (src/core/message/endpoint.h).
const { newRegistry } = require('./intrinsics');
const { statusError } = require('./errors');
const { Kind, Status } = require('./protocol');
const realm = require('./realm');

let lastHandle = -1;

/** A handle names a port, channel or topic. JavaScript chooses odd ones, and the core even ones. */
const newHandle = () => (lastHandle += 2);

/**
 * @param {number} kind
 * @param {number} id
 * @param {number} target
 * @param {number} [detail]
 */
function request(kind, id, target, detail = 0) {
  const status = realm.send(realm.ownLink, kind, 0, id, target, detail, 0);
  if (status !== Status.OK && status !== Status.CLOSED) throw statusError(status);
}

/** @param {number} handle */
const dropHandle = (handle) => request(Kind.HANDLE_DROP, 0, handle);

/** Drops a handle once the object registered with it is collected. */
const handleCollector = newRegistry(dropHandle);

module.exports = { dropHandle, handleCollector, newHandle, request };
