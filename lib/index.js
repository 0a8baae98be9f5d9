'use strict';
const { ownHandlers } = require('./runtime');
const { sync } = require('./blocking');
const { GreenThread, terminateAll } = require('./green-thread');
const { IsolateGroup } = require('./isolate-group');
const { setStallPolicy, setUnresponsiveTimeouts } = require('./policies');
const { setWarmPoolSize, stats } = require('./pool');
const { Channel, onChannelDone, select } = require('./rpc/channel');
const { Kind } = require('./rpc/protocol');
const { RpcTarget } = require('./rpc/references');

ownHandlers[Kind.CHANNEL_DONE] = (_kind, flags, id, _target, index, _invocation, value) => onChannelDone(id, flags, index, value);

module.exports = {
  Channel,
  GreenThread,
  IsolateGroup,
  RpcTarget,
  select,
  setStallPolicy,
  setUnresponsiveTimeouts,
  setWarmPoolSize,
  stats,
  sync,
  terminateAll,
};
