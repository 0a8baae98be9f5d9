'use strict';
// Forwards console calls to the host. Each argument travels as a thrown value
// does: an error whole, anything else as a clone or else as text.
const methods = require('../rpc/console-methods');
const { define, push } = require('../rpc/intrinsics');
const { Outgoing } = require('../rpc/outgoing');
const { Kind } = require('../rpc/protocol');
const { abridge, packThrown } = require('../rpc/thrown');

/**
 * @param {number} method
 * @param {unknown[]} args
 */
function forward(method, args) {
  /** @type {import('../rpc/thrown').Thrown[]} */
  const records = [];
  for (let i = 0; i < args.length; i++) push(records, packThrown(args[i]));
  const send = () => new Outgoing(undefined).send(undefined, Kind.CONSOLE, 0, 0, 0, method, 0, records);
  try {
    send();
  } catch {
    for (let i = 0; i < records.length; i++) records[i] = abridge(records[i]);
    send();
  }
}

const console = {};
for (let i = 0; i < methods.length; i++) {
  define(console, methods[i], { [methods[i]]: (/** @type {unknown[]} */ ...args) => forward(i, args) }[methods[i]]);
}

module.exports = { console };
