'use strict';
const { sync } = require('./host/api/sync');
const { wireHost } = require('./host/api/wiring');
const { currentCall } = require('./host/calls/current-call');
const { GreenThread, terminateAll } = require('./green-thread');
const { allowOrigins } = require('./host/services/fetch/allow-origins');
const { IsolateGroup } = require('./host/tiers/isolate-group');
const { SharedIsolate, SharedProcess } = require('./host/tiers/isolation');
const { setStallPolicy, setTotalMemoryLimit, setUnresponsiveTimeouts } = require('./host/api/policies');
const { setWarmPoolSize, stats } = require('./host/tiers/pool');
const { Tenants } = require('./server/tenants');
const { Template } = require('./templates/template');
const { Channel, select } = require('./rpc/channel');
const { RpcTarget } = require('./rpc/references');

wireHost();

/**
 * Loaded on first use, since its resolver takes longer to load than all the rest.
 * @param {unknown} options
 */
function packages(options) {
  return require('./host/services/packages').packages(options);
}

/** @param {unknown} [options] */
function openInspector(options) {
  return require('./host/inspector/server').openInspector(options);
}

module.exports = {
  Channel,
  GreenThread,
  IsolateGroup,
  RpcTarget,
  SharedIsolate,
  SharedProcess,
  Template,
  Tenants,
  allowOrigins,
  currentCall,
  openInspector,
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
