'use strict';
// Makes, while a context waits in the warm pool, what its guest is likely to need.
// That leaves out host.js: it is small, and exports are listed faster without it.
require('../rpc/peer');
require('../rpc/substitute');
require('./hooks');
require('./messaging/messages');
require('./modules/graph');
require('./services');
const native = require('./base/native');

// Reading one makes it.
void [native.compileModule, native.linkModule, native.evaluateModule, native.runScript, native.serveExports, native.serveFunctions];
