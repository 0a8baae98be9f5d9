'use strict';
// Faults of V8's that only a flag avoids. Flags hold for the whole process.
const { setFlagsFromString } = require('node:v8');

const major = Number.parseInt(process.versions.v8, 10);

/** Call before any guest runs. */
function applyV8Workarounds() {
  // With this optimisation a loop such as `for (;;) list.push(Array(100))` loses
  // its interrupt check, so that it can be neither preempted nor stopped. Later
  // versions are left alone until tried, since V8 complains of unknown flags.
  if (major === 13 || major === 14) setFlagsFromString('--no-turboshaft-loop-unrolling');
}

module.exports = { applyV8Workarounds };
