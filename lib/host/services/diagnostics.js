'use strict';
// What the library publishes through node:diagnostics_channel.
const { channel } = require('node:diagnostics_channel');

const channels = {
  start: channel('green-threads:start'),
  spill: channel('green-threads:spill'),
  exit: channel('green-threads:exit'),
  limit: channel('green-threads:limit'),
  abandon: channel('green-threads:abandon'),
};

/**
 * @param {keyof typeof channels} name
 * @param {{ thread: object, filename: string } & Record<string, unknown>} message
 */
function publish(name, message) {
  if (channels[name].hasSubscribers) channels[name].publish(message);
}

module.exports = { publish };
