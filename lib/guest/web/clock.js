'use strict';
// The clock of `performance` and of events. It starts when it is first needed.
const { now: wallClock } = require('../../rpc/intrinsics');
const services = require('./services');

const start = services.now();

module.exports = { now: () => services.now() - start, timeOrigin: wallClock() };
