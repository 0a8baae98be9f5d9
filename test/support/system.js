'use strict';

/** 'qemu' or 'wine', as the scripts that start them say. */
const emulator = process.env.GREEN_THREADS_TEST_EMULATOR;
/** qemu-user refuses a helper its filter of system calls. */
const hasHelpers = process.platform === 'linux' && emulator !== 'qemu';

module.exports = { emulator, hasHelpers };
