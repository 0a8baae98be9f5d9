'use strict';
// What a helper process runs. Node's event loop never turns in it.
// It takes the host's binary: with no environment, its own search might find another.
require('../native/binary').loadBinary(process.argv[2]);
const binding = require('../native/binding');
binding.ignoreServiceSignals();
const { ensureStarted } = require('../native/runtime');

ensureStarted();
// These read files on first use, which the process is about to give up.
new Date().toString();
new Intl.DateTimeFormat().format();
// A SIGUSR1 that came before it was ignored has opened Node's inspector.
/** @type {any} */ (process)._debugEnd?.();
binding.serveHost();
