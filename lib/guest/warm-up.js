'use strict';
// Loads, while a context waits in the warm pool, what else its guest is likely to need.
require('./base/outgoing-walk');
require('./messaging/messages');
require('./modules/graph');
require('./services');
const { tabulate } = require('./base/exports');

// V8 compiles these functions once they have run a few times. Better now than while the guest starts.
for (let i = 0; i < 12; i++) tabulate({ first: tabulate, second: require, third: i }, []);
