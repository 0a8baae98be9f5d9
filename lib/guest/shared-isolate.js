'use strict';
// V8's own tasks name no guest, so in a shared isolate nothing could be charged
// for code that they run. These are the ways in which a guest could ask for one.
const { global } = require('../rpc/intrinsics');

delete (/** @type {any} */ (global).FinalizationRegistry);
delete (/** @type {any} */ (Atomics).waitAsync);
