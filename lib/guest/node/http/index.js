'use strict';
const { defineLazy } = require('../support/lazy');
const { denied, unsupported } = require('../support/refusals');
const { forProtocol } = require('./agents');

module.exports = defineLazy({
  ...require('./names'),
  ...require('./messages'),
  ...forProtocol('http', require('../events')),
  ...denied('http', 'CloseEvent ServerResponse WebSocket setGlobalProxyFromEnv setMaxIdleHTTPParsers'),
  ...unsupported('http', 'websocketMask websocketUnmask'),
  maxHeaderSize: 16384,
}, {
  ClientRequest: () => require('./client').ClientRequest,
  MessageEvent: () => require('../../web/event-classes').MessageEvent,
});
