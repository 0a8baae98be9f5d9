'use strict';
// Loads, while a context waits in the warm pool, what else its guest is likely to need.
require('../rpc/substitute');
require('./messaging/messages');
require('./modules/graph');
require('./services');
