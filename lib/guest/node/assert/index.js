'use strict';
const { checkFunction, coded, invalidType } = require('../support/errors');
const { unsupported } = require('../support/refusals');
const { isDeepEqual } = require('../util/deep-equal');
const { inspect } = require('../util/inspect');
const { AssertionError } = require('./assertion-error');

/**
 * @param {unknown} message The caller's.
 * @param {{ actual?: unknown, expected?: unknown, operator: string, message?: string }} details
 * @returns {never}
 */
function failWith(message, details) {
  throw message instanceof Error ? message : new AssertionError({ ...details, message: message ?? details.message, generatedMessage: message == null });
}

/** @type {(operator: string, holds: (actual: any, expected: any) => boolean) => AnyFunction} */
const comparing = (operator, holds) => (...args) => {
  const [actual, expected, message] = args;
  if (args.length < 2) throw coded('ERR_MISSING_ARGS', 'The "actual" and "expected" arguments must be specified', TypeError);
  if (!holds(actual, expected)) failWith(message, { actual, expected, operator });
};

/** @type {(operator: string, isWanted: boolean) => AnyFunction} */
const matching = (operator, isWanted) => (actual, expected, message) => {
  if (!(expected instanceof RegExp)) throw invalidType('regexp', 'an instance of RegExp', expected);
  if (typeof actual === 'string' && expected.test(actual) === isWanted) return;
  const problem = typeof actual !== 'string'
    ? invalidType('string', 'of type string', actual).message
    : `The input ${isWanted ? 'did not match' : 'was expected to not match'} the regular expression ${expected}. Input:\n\n${inspect(actual)}\n`;
  failWith(message, { actual, expected, operator, message: problem });
};

/** @type {(error: any, expected: any) => string | undefined} */
function mismatch(error, expected) {
  if (expected instanceof RegExp) {
    return expected.test(String(error)) ? undefined : `The input did not match the regular expression ${expected}. Input:\n\n${inspect(String(error))}\n`;
  }
  if (typeof expected === 'function') {
    if (expected.prototype !== undefined && error instanceof expected) return undefined;
    if (expected === Error || expected.prototype instanceof Error) return `The error is expected to be an instance of "${expected.name}". Received "${error?.name ?? error}"`;
    return expected.call({}, error) === true ? undefined : `The validation function is expected to return "true".\n\nCaught error:\n\n${error}`;
  }
  if (Object(error) !== error) return `The error is expected to be an object. Received ${inspect(error)}`;
  const key = [...Object.keys(expected), ...(expected instanceof Error ? ['name', 'message'] : [])].find((each) => {
    if (typeof error[each] === 'string' && expected[each] instanceof RegExp && expected[each].test(error[each])) return false;
    return !(each in error) || !isDeepEqual(error[each], expected[each], 'strict');
  });
  return key && `Expected the error's ${key} to be ${inspect(expected[key])}. Received ${inspect(error[key])}`;
}

/** What a call threw, in a list, or an empty list. @typedef {unknown[]} Thrown */

/** @type {(operator: string, thrown: Thrown, expected: any, message: unknown) => void} */
function expectError(operator, thrown, expected, message) {
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  else if (expected != null && Object(expected) !== expected) throw invalidType('error', 'of type function or an instance of Error, RegExp, or Object', expected);
  if (thrown.length === 0) {
    const what = `${operator === 'rejects' ? 'rejection' : 'exception'}${expected?.name ? ` (${expected.name})` : ''}`;
    failWith(`Missing expected ${what}${message ? `: ${message}` : '.'}`, { expected, operator });
  }
  const problem = expected && mismatch(thrown[0], expected);
  if (problem) failWith(message, { actual: thrown[0], expected, operator, message: problem });
}

/** @type {(operator: string, thrown: Thrown, expected: any, message: unknown) => void} */
function expectNoError(operator, thrown, expected, message) {
  if (thrown.length === 0) return;
  const actual = /** @type {any} */ (thrown[0]);
  if (typeof expected === 'string') [expected, message] = [undefined, expected];
  if (expected && mismatch(actual, expected)) throw actual;
  const what = operator === 'doesNotReject' ? 'rejection' : 'exception';
  failWith(`Got unwanted ${what}${message ? `: ${message}` : '.'}\nActual message: "${actual?.message}"`, { actual, expected, operator });
}

/** @param {unknown} action */
function thrownBy(action) {
  const call = checkFunction(action, 'fn');
  try {
    call();
    return [];
  } catch (error) {
    return [error];
  }
}

/** @param {any} action */
async function rejectionOf(action) {
  const promise = typeof action === 'function' ? action() : action;
  if (typeof promise?.then === 'function') return Promise.resolve(promise).then(() => [], (error) => [error]);
  if (typeof action !== 'function') throw invalidType('promiseFn', 'of type function or an instance of Promise', action);
  throw coded('ERR_INVALID_RETURN_VALUE', 'Expected instance of Promise to be returned from the "promiseFn" function.', TypeError);
}

/** @type {AnyFunction} */
function ok(...args) {
  if (args[0]) return;
  const message = args.length ? 'The expression evaluated to a falsy value' : 'No value argument passed to `assert.ok()`';
  failWith(args[1], { actual: args[0], expected: true, operator: '==', message });
}

// eslint-disable-next-line eqeqeq
const isLooselyEqual = (/** @type {unknown} */ a, /** @type {unknown} */ b) => a == b || Object.is(a, b);

/** @type {Functions} */
const assertions = {
  ok,
  fail: (message) => failWith(message, { operator: 'fail', message: 'Failed' }),
  equal: comparing('==', isLooselyEqual),
  notEqual: comparing('!=', (a, b) => !isLooselyEqual(a, b)),
  strictEqual: comparing('strictEqual', Object.is),
  notStrictEqual: comparing('notStrictEqual', (a, b) => !Object.is(a, b)),
  deepEqual: comparing('deepEqual', (a, b) => isDeepEqual(a, b, 'loose')),
  notDeepEqual: comparing('notDeepEqual', (a, b) => !isDeepEqual(a, b, 'loose')),
  deepStrictEqual: comparing('deepStrictEqual', (a, b) => isDeepEqual(a, b, 'strict')),
  notDeepStrictEqual: comparing('notDeepStrictEqual', (a, b) => !isDeepEqual(a, b, 'strict')),
  partialDeepStrictEqual: comparing('partialDeepStrictEqual', (a, b) => isDeepEqual(a, b, 'partial')),
  match: matching('match', true),
  doesNotMatch: matching('doesNotMatch', false),
  throws: (action, expected, message) => expectError('throws', thrownBy(action), expected, message),
  doesNotThrow: (action, expected, message) => expectNoError('doesNotThrow', thrownBy(action), expected, message),
  rejects: async (action, expected, message) => expectError('rejects', await rejectionOf(action), expected, message),
  doesNotReject: async (action, expected, message) => expectNoError('doesNotReject', await rejectionOf(action), expected, message),
  ifError(actual) {
    if (actual == null) return;
    const what = typeof actual.message === 'string' ? actual.message || actual.constructor?.name : inspect(actual);
    failWith(`ifError got unwanted exception: ${what}`, { actual, expected: null, operator: 'ifError' });
  },
  ...unsupported('assert', 'Assert CallTracker'),
};

const strict = Object.assign((/** @type {unknown[]} */ ...args) => ok(...args), assertions, {
  AssertionError,
  equal: assertions.strictEqual,
  notEqual: assertions.notStrictEqual,
  deepEqual: assertions.deepStrictEqual,
  notDeepEqual: assertions.notDeepStrictEqual,
});

module.exports = Object.assign(ok, assertions, { AssertionError, strict: Object.assign(strict, { strict }) });
