'use strict';
// Stands in for what a guest does not have. Each is a real function, so that a package can import it or extend it,
// and fails only if it is used.
const { coded } = require('./errors');

/** What would give a guest authority, or a fact about its host. @param {string} name */
const accessDenied = (name, why = '') => coded('ERR_ACCESS_DENIED', `${name} is denied to a green thread${why}`);

/** @param {string} name */
const notSupported = (name) => coded('ERR_GREEN_THREAD_UNSUPPORTED', `${name} is not supported in a green thread`);

/** @type {(makeError: (name: string) => Error) => (owner: string, names: string) => Functions} */
const refusing = (makeError) => (owner, names) => Object.fromEntries(names.split(' ').map((name) => {
  function refuse() {
    throw makeError(`${owner}.${name}`);
  }
  return [name, Object.defineProperty(refuse, 'name', { value: name })];
}));

/** Both take the owner's name, and the functions' names with spaces between them. */
const denied = refusing(accessDenied);
const unsupported = refusing(notSupported);

module.exports = { accessDenied, denied, notSupported, unsupported };
