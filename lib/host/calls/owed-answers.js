'use strict';
// A cancelled call's requests to the host are still answered, since other calls
// may share their promises. But a host that gives up on a call often drops its
// work unsettled, and both sides would keep those requests for ever.

/**
 * A guest's call that waits on a host's promise. Only that promise's reactions,
 * and the invocation while it is pending, may hold the record itself.
 * @typedef {{ forget: () => void }} OwedAnswer
 */

const dropped = new FinalizationRegistry((/** @type {() => void} */ forget) => forget());

/** @param {OwedAnswer} owed To be forgotten if its promise is collected before it settles. */
const watchAnswer = (owed) => dropped.register(owed, owed.forget, owed);

/** @param {OwedAnswer} owed */
const unwatchAnswer = (owed) => void dropped.unregister(owed);

module.exports = { unwatchAnswer, watchAnswer };
