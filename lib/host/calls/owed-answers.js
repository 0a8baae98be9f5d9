'use strict';
// A cancelled call's requests to the host are still answered, since other calls
// may share their promises. But a host that gives up on a call often drops its
// work unsettled, and both sides would keep those requests for ever.

/**
 * A guest's call that waits on a host's promise. Only that promise's reactions,
 * and the invocation while it is pending, may hold the record itself.
 * @typedef {{ writeOff: () => void }} Debt
 */

const dropped = new FinalizationRegistry((/** @type {() => void} */ writeOff) => writeOff());

/** @param {Debt} debt To be written off if its promise is collected before it settles. */
const watchDebt = (debt) => dropped.register(debt, debt.writeOff, debt);

/** @param {Debt} debt */
const unwatchDebt = (debt) => void dropped.unregister(debt);

module.exports = { unwatchDebt, watchDebt };
