'use strict';
const { checkObject } = require('../support/errors');
const { inspect } = require('../util/inspect');

/** @type {Record<string, string>} */
const HEADINGS = {
  deepStrictEqual: 'Expected values to be strictly deep-equal:',
  partialDeepStrictEqual: 'Expected values to be partially and strictly deep-equal:',
  strictEqual: 'Expected values to be strictly equal:',
  deepEqual: 'Expected values to be loosely deep-equal:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepEqual: 'Expected "actual" not to be loosely deep-equal to:',
};

/** @param {unknown} value */
const show = (value) => inspect(value, { compact: false, depth: 1000, maxArrayLength: Infinity, breakLength: Infinity, sorted: true, getters: true });

/** Marks all between the lines that the two begin and end with alike. @type {(actual: string[], expected: string[]) => string} */
function difference(actual, expected) {
  const shorter = Math.min(actual.length, expected.length);
  let head = 0;
  let tail = 0;
  while (head < shorter && actual[head] === expected[head]) head++;
  while (head + tail < shorter && actual.at(-1 - tail) === expected.at(-1 - tail)) tail++;
  /** @type {(mark: string, lines: string[]) => string} */
  const marked = (mark, lines) => lines.map((line) => `${mark} ${line}\n`).join('');
  return marked(' ', actual.slice(0, head)) + marked('+', actual.slice(head, actual.length - tail)) +
    marked('-', expected.slice(head, expected.length - tail)) + marked(' ', actual.slice(actual.length - tail));
}

/** @type {(actual: unknown, expected: unknown, operator: string) => string} */
function describe(actual, expected, operator) {
  const [a, b, heading] = [show(actual), show(expected), HEADINGS[operator]];
  if (!heading) return `${a} ${operator} ${b}`;
  if (operator.startsWith('not')) return a.length > 5 ? `${heading}\n\n${a}` : `${heading} ${a}`;
  if (operator === 'deepEqual') return `${heading}\n\n${a}\n\nshould loosely deep-equal\n\n${b}`;
  if (a === b) return `Values have same structure but are not reference-equal:\n\n${a}\n`;
  if (a.length + b.length <= 12 && Object(actual) !== actual && Object(expected) !== expected) return `${heading}\n\n${a} !== ${b}\n`;
  return `${heading}\n+ actual - expected\n\n${difference(a.split('\n'), b.split('\n'))}`;
}

class AssertionError extends Error {
  /** @param {any} options */
  constructor(options) {
    const { message, actual, expected, operator } = checkObject(options, 'options');
    super(message == null ? describe(actual, expected, operator) : String(message));
    Object.defineProperty(this, 'name', { value: 'AssertionError', writable: true, configurable: true });
    Object.assign(this, { generatedMessage: options.generatedMessage ?? !message, code: 'ERR_ASSERTION', actual, expected, operator });
  }

  toString() {
    return `${this.name} [ERR_ASSERTION]: ${this.message}`;
  }
}

module.exports = { AssertionError };
