'use strict';
const { loadBuiltin } = require('../index');
const { checkFunction, checkInteger, checkNumber, checkSignal, checkString, coded, invalidType, invalidValue } = require('../support/errors');
const { defineLazy } = require('../support/lazy');
const { loadPackage } = require('../support/packages');
const { denied, unsupported } = require('../support/refusals');
const { addTick } = require('../support/runtime');
const { emitWarning } = require('../support/warnings');
const { formatters, inspect } = require('./inspect');
const types = require('./types');

const PROMISIFIED = Symbol.for('nodejs.util.promisify.custom');

/** @type {(copy: Function, original: Function) => any} */
const likeOriginal = (copy, original) =>
  Object.defineProperties(Object.setPrototypeOf(copy, Object.getPrototypeOf(original)), Object.getOwnPropertyDescriptors(original));

/** @param {any} original */
function promisify(original) {
  const given = checkFunction(original, 'original')[PROMISIFIED];
  /** @type {AnyFunction} */
  const promised = function promised(...args) {
    return new Promise((resolve, reject) => {
      original.call(this, ...args, (/** @type {unknown} */ error, /** @type {unknown} */ value) => (error ? reject(error) : resolve(value)));
    });
  };
  const result = given ? checkFunction(given, 'util.promisify.custom') : likeOriginal(promised, original);
  return Object.defineProperty(result, PROMISIFIED, { value: result, configurable: true });
}
promisify.custom = PROMISIFIED;

/** @param {any} original */
function callbackify(original) {
  /** @type {AnyFunction} */
  const withCallback = function withCallback(...args) {
    const callback = checkFunction(args.pop(), 'last argument').bind(this);
    const falsy = (/** @type {unknown} */ reason) => Object.assign(coded('ERR_FALSY_VALUE_REJECTION', 'Promise was rejected with falsy value'), { reason });
    original.apply(this, args).then(
      (/** @type {unknown} */ value) => addTick(callback, [null, value]),
      (/** @type {unknown} */ error) => addTick(callback, [error || falsy(error)]),
    );
  };
  const { name, length } = checkFunction(original, 'original');
  return Object.defineProperties(withCallback, { name: { value: `${name}Callbackified` }, length: { value: length + 1 } });
}

const warnedCodes = new Set();

/** @type {AnyFunction} */
function deprecate(original, message, code) {
  let hasWarned = false;
  /** @type {AnyFunction} */
  const deprecated = function deprecated(...args) {
    if (!hasWarned && !warnedCodes.has(code)) emitWarning(message, 'DeprecationWarning', code);
    hasWarned = true;
    if (code !== undefined) warnedCodes.add(code);
    return new.target ? Reflect.construct(original, args, new.target) : original.apply(this, args);
  };
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.defineProperty(Object.setPrototypeOf(deprecated, original), 'length', { value: original.length });
}

/** Follows the guest's own process.env.NODE_DEBUG. @type {AnyFunction} */
function debuglog(section, onReady) {
  const isEnabled = () => `${loadBuiltin('process').env.NODE_DEBUG ?? ''}`.toLowerCase().split(',').some((wanted) =>
    (wanted.endsWith('*') ? section.toLowerCase().startsWith(wanted.slice(0, -1)) : wanted === section.toLowerCase()));
  /** @type {boolean | undefined} */
  let enabled;
  /** @type {AnyFunction} */
  const log = (...args) => {
    if (enabled === undefined) {
      enabled = isEnabled();
      if (typeof onReady === 'function') onReady(log);
    }
    if (enabled) loadBuiltin('process').stderr.write(`${section.toUpperCase()} 1: ${formatters.format(...args)}\n`);
  };
  return Object.defineProperty(log, 'enabled', { get: () => enabled ?? isEnabled(), enumerable: true });
}

/** @type {AnyFunction} */
function styleText(format, text, { validateStream = true, stream = undefined } = {}) {
  checkString(text, 'text');
  const styles = [format].flat().filter((name) => name !== 'none').map((name) => {
    if (!inspect.colors[name]) throw invalidValue('format', name, `must be one of: ${Object.keys(inspect.colors).join(', ')}`);
    return inspect.colors[name];
  });
  if (validateStream && !stream?.isTTY && !loadBuiltin('process').env.FORCE_COLOR) return text;
  return styles.reduceRight((inner, [open, close]) => `\x1b[${open}m${inner}\x1b[${close}m`, text);
}

/** @param {unknown} [count] */
function getCallSites(count) {
  const wanted = typeof count === 'number' ? checkInteger(count, 'frameCount', 1, 200) : 10;
  const { prepareStackTrace, stackTraceLimit } = Error;
  /** @type {any} */
  const holder = {};
  try {
    // The runtime's frames count too, though they are left out.
    Object.assign(Error, { stackTraceLimit: wanted + 20, prepareStackTrace: (/** @type {unknown} */ _, /** @type {unknown} */ sites) => sites });
    Error.captureStackTrace(holder, getCallSites);
    return holder.stack
      .map((/** @type {NodeJS.CallSite} */ site) => ({
        functionName: site.getFunctionName() ?? '',
        scriptId: '',
        scriptName: site.getFileName() ?? '',
        lineNumber: site.getLineNumber(),
        column: site.getColumnNumber(),
        columnNumber: site.getColumnNumber(),
      }))
      .filter((/** @type {any} */ { scriptName }) => scriptName && !scriptName.startsWith('green-threads:'))
      .slice(0, wanted);
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

/** @param {unknown} code */
const systemError = (code) => require('../support/system-errors').byNumber.get(checkNumber(code, 'err'));

/** @type {Functions} */
const functions = {
  inherits(Class, Parent) {
    if (Class == null) throw invalidType('ctor', 'of type function', Class);
    if (Parent == null) throw invalidType('superCtor', 'of type function', Parent);
    if (Parent.prototype === undefined) throw invalidType('superCtor.prototype', 'of type object', undefined);
    Object.defineProperty(Class, 'super_', { value: Parent, writable: true, configurable: true });
    Object.setPrototypeOf(Class.prototype, Parent.prototype);
  },
  isDeepStrictEqual: (a, b, skipPrototype) => require('./deep-equal').isDeepEqual(a, b, 'strict', skipPrototype === true || skipPrototype?.skipPrototype),
  isPartialDeepStrictEqual: (a, b) => require('./deep-equal').isDeepEqual(a, b, 'partial'),
  markPromiseAsHandled: (promise) => void Promise.prototype.then.call(promise, undefined, () => {}),
  parseArgs: (config) => loadPackage('parse-args/index.js').parseArgs({ args: [], ...config }),
  toUSVString: (value) => `${value}`.toWellFormed(),
  aborted: async (signal) => {
    if (!checkSignal(signal ?? null, 'signal')?.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }));
  },
  getSystemErrorMap: () => new Map(require('../support/system-errors').byNumber),
  getSystemErrorName: (code) => systemError(code)?.[0] ?? `Unknown system error ${code}`,
  getSystemErrorMessage: (code) => systemError(code)?.[1] ?? `Unknown system error ${code}`,
  _extend: (target, source) => Object.assign(target, typeof source === 'object' ? source : null),
  // Node 23 dropped all of these but the first. Older packages still call them.
  isArray: Array.isArray,
  isBoolean: (value) => typeof value === 'boolean',
  isBuffer: (value) => loadBuiltin('buffer').Buffer.isBuffer(value),
  isDate: types.isDate,
  isError: (value) => value instanceof Error || types.isNativeError(value),
  isFunction: (value) => typeof value === 'function',
  isNull: (value) => value === null,
  isNullOrUndefined: (value) => value == null,
  isNumber: (value) => typeof value === 'number',
  isObject: (value) => typeof value === 'object' && value !== null,
  isPrimitive: (value) => Object(value) !== value,
  isRegExp: types.isRegExp,
  isString: (value) => typeof value === 'string',
  isSymbol: (value) => typeof value === 'symbol',
  isUndefined: (value) => value === undefined,
  log: (...args) => loadBuiltin('console').log('%s - %s', new Date().toUTCString().slice(5, -4).replace(/ \d{4}/, ''), formatters.format(...args)),
};

module.exports = defineLazy({
  ...functions,
  ...formatters,
  callbackify,
  debug: debuglog,
  debuglog,
  deprecate,
  getCallSite: getCallSites, // Its first name, which Node 22 has too.
  getCallSites,
  inspect,
  promisify,
  styleText,
  types,
  ...denied('util', 'setTraceSigInt'),
  ...unsupported('util', 'MIMEParams MIMEType convertProcessSignalToExitCode debounce diff parseEnv throttle transferableAbortController transferableAbortSignal'),
}, {
  TextDecoder: () => require('../../web/text-decoder').TextDecoder,
  TextEncoder: () => require('../../web/text-encoder').TextEncoder,
});
