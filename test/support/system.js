'use strict';

/** 'qemu', 'qemu-system' or 'wine', as the scripts that start them say. */
const emulator = process.env.GREEN_THREADS_TEST_EMULATOR;
/** qemu-user refuses a helper its filter of system calls. */
const hasHelpers = process.platform === 'linux' && emulator !== 'qemu';
/** How far a total of CPU time may be off. */
const cpuClockStepMs = process.platform === 'win32' ? 16 : 0;
/** After this long a child is taken to hang. It is less than mocha's timeout. */
const childTimeoutMs = emulator?.startsWith('qemu') ? 280_000 : 45_000;

module.exports = { childTimeoutMs, cpuClockStepMs, emulator, hasHelpers };
