'use strict';
// What can be told from outside about the snapshot that Node started from.

/** Whether Node was built or started without its own, so that its isolates start from V8's. */
function hasNoSnapshot() {
  if (String(/** @type {any} */ (process.config.variables).node_use_node_snapshot) === 'false') return true;
  const flags = [...(process.env.NODE_OPTIONS ?? '').split(' '), ...process.execArgv];
  return flags.findLast((flag) => /^--(no-)?node-snapshot$/.test(flag)) === '--no-node-snapshot';
}

module.exports = { hasNoSnapshot };
