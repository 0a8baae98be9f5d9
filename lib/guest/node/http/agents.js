'use strict';
// What `http` and `https` each have of their own.
const EventEmitter = require('../events');
const { constructible } = require('../support/constructible');
const { denied } = require('../support/refusals');

/**
 * @param {'http' | 'https'} name
 * @param {any} Parent Of its Agent.
 */
function forProtocol(name, Parent) {
  /** Only holds its options, since the connections are the host's. Packages call it on objects of their own. */
  const Agent = /** @type {any} */ (/** @type {AnyFunction} */ function Agent(options) {
    const agent = this instanceof Agent ? this : Object.create(Agent.prototype);
    EventEmitter.call(agent);
    return Object.assign(agent, {
      defaultPort: name === 'http' ? 80 : 443,
      protocol: `${name}:`,
      options: { ...options },
      keepAlive: options?.keepAlive ?? false,
      keepAliveMsecs: options?.keepAliveMsecs ?? 1000,
      maxSockets: options?.maxSockets ?? Infinity,
      maxFreeSockets: options?.maxFreeSockets ?? 256,
      requests: {},
      sockets: {},
      freeSockets: {},
    });
  });
  Agent.defaultMaxSockets = Infinity;
  Object.setPrototypeOf(Agent.prototype, Parent.prototype);
  Object.assign(Agent.prototype, denied(`${name}.Agent`, 'addRequest createConnection createSocket'), {
    getName: (/** @type {any} */ options = {}) => `${options.host ?? 'localhost'}:${options.port ?? ''}:${options.localAddress ?? ''}`,
    // It has no sockets to close.
    destroy() {},
  });
  /** @type {AnyFunction} */
  const request = (input, options, callback) => new (require('./client').ClientRequest)(input, options, callback, `${name}:`);
  return {
    Agent,
    globalAgent: new Agent({ keepAlive: true }),
    ...constructible({ request, get: (...args) => request(...args).end() }),
    ...denied(name, 'Server createServer'),
  };
}

module.exports = { forProtocol };
