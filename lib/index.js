'use strict';
const { ownHandlers } = require('./host/native/runtime');
const { sync } = require('./host/calls/deadlocks');
const { GreenThread, terminateAll } = require('./green-thread');
const { IsolateGroup } = require('./host/tiers/isolate-group');
const { SharedIsolate, SharedProcess } = require('./host/tiers/isolation');
const { setStallPolicy, setTotalMemoryLimit, setUnresponsiveTimeouts } = require('./host/api/policies');
const { setWarmPoolSize, stats } = require('./host/tiers/pool');
const { Channel, onChannelDone, select } = require('./rpc/channel');
const { Kind } = require('./rpc/protocol');
const { RpcTarget } = require('./rpc/references');

ownHandlers[Kind.CHANNEL_DONE] = (_kind, flags, id, _target, index, _invocation, value) => onChannelDone(id, flags, index, value);

/**
 * Loaded on first use, since its resolver takes longer to load than all the rest.
 * @param {unknown} options
 */
function packages(options) {
  return require('./host/services/packages').packages(options);
}

module.exports = {
  Channel,
  GreenThread,
  IsolateGroup,
  RpcTarget,
  SharedIsolate,
  SharedProcess,
  packages,
  select,
  setStallPolicy,
  setTotalMemoryLimit,
  setUnresponsiveTimeouts,
  setWarmPoolSize,
  stats,
  sync,
  terminateAll,
};
