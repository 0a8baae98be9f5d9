'use strict';
// The broadcast names that the host has granted, with their handles.
const { SafeMap } = require('../../rpc/intrinsics');
const { RefType } = require('../../rpc/protocol');
const { kinds } = require('../../rpc/references');

/** @type {Map<string, number>} */
const topics = new SafeMap();

kinds[RefType.TOPIC] = {
  claim: undefined,
  revive(description, incoming) {
    topics.set(description[1], incoming.nextHandle());
    return {};
  },
};

module.exports = { topics };
