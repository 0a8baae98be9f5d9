'use strict';
// The addon's listeners on `process`. runtime.js runs this file once for the process, with no require().

/** @typedef {import('./binding')} Binding */

// With an abandoned isolate the addon must end the process itself, with the code
// that Node would have used. Later listeners may still change that.
/** @param {Binding['setExitCode']} setExitCode */
function trackExitCode(setExitCode) {
  const record = () => setExitCode(Number(process.exitCode ?? 0));
  process.on('exit', (code) => {
    setExitCode(Number(process.exitCode ?? code));
    queueMicrotask(record);
  });
  const { reallyExit } = /** @type {any} */ (process);
  /** @type {any} */ (process).reallyExit = function recordAndExit(/** @type {number} */ code) {
    setExitCode(Number(code ?? 0));
    return reallyExit.call(this, code);
  };
}

// Node replaces a signal's handler as its first listener comes, and as its last goes. It does that in
// listeners of its own, which run before these. The watchdog would notice too, but a millisecond later.
/** @param {Binding['reclaimTraps']} reclaimTraps */
function guardTraps(reclaimTraps) {
  const reclaim = (/** @type {string | symbol} */ event) => {
    if (event === 'SIGTRAP' || event === 'SIGILL' || event === 'SIGSEGV' || event === 'SIGBUS') reclaimTraps();
  };
  process.on('newListener', reclaim).on('removeListener', reclaim);
}

/** @type {(setExitCode: Binding['setExitCode'], reclaimTraps: Binding['reclaimTraps']) => void} */
module.exports = (setExitCode, reclaimTraps) => {
  trackExitCode(setExitCode);
  guardTraps(reclaimTraps);
};
