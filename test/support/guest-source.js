'use strict';

// Pieces of guest code that several test files share.

const ECHO = 'onmessage = ({ data }) => postMessage(data);';

/** Says when it has started, so that a test can stop code that is really running. */
const SPIN = 'postMessage("spinning"); for (;;);';

/** Defines `thrown(fn)`: the code, or else the name, of what `fn` throws. */
const THROWN = `globalThis.thrown = (fn) => {
  try { fn(); } catch (error) { return typeof error.code === 'string' ? error.code : error.name; }
  return 'nothing';
};`;

module.exports = { ECHO, SPIN, THROWN };
