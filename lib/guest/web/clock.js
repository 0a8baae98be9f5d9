'use strict';
// The clock of `performance` and of events. It starts when it is first needed.
const { now: wallClock } = require('../../rpc/intrinsics');
const services = require('./services');

let start = services.now();
let origin = wallClock();

const now = () => services.now() - start;
const timeOrigin = () => origin;

/** For a template's snapshot. Gives the function with which each guest goes on from the time that it was made at. */
function pauseClock() {
  const elapsed = now();
  return () => {
    start = services.now() - elapsed;
    origin = wallClock() - elapsed;
  };
}

module.exports = { now, pauseClock, timeOrigin };
