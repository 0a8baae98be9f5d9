'use strict';
// The state that a guest's files share, and its main source's exports: waiting for them, and listing them for the host.
const { Promise, define, indexOf, keys, push } = require('../../rpc/intrinsics');
const native = require('./native');

/** How many exported functions the engine may call directly. The rest cross as ordinary stubs. */
const MAX_LISTED = /* GT_MAX_DIRECT_FUNCTIONS */ 1024;

/** What an export has for an offset if it is a symbol, which stays home, or anything else that is not listed. */
const OTHER = -1;
const SYMBOL = -2;

const main = {
  isModule: false,
  /** The main source's URL, and its options `lineOffset` and `columnOffset`. */
  url: '',
  lineOffset: 0,
  columnOffset: 0,
  /** The option `uncaught` is 'report'. */
  reportsUncaught: false,
  /** Node's modules, with `nodeCompat`. Names have no `node:`. @type {{ isBuiltin(name: string): boolean, loadBuiltin(name: string): unknown, installGlobals(): void } | undefined} */
  builtins: undefined,
  /** Loads web/error-events.js for uncaught.js, which is a layer below it. @type {(() => import('./uncaught').ErrorEvents) | undefined} */
  errorEvents: undefined,
  /** Set by saving.js while it has traps set. @type {(<T>(load: () => T) => T) | undefined} */
  withoutTraps: undefined,
  /** @type {unknown} */
  env: undefined,
  /** The Buffers in `env`, which is read before it is known whether the guest has that class. @type {object[] | undefined} */
  earlyBuffers: [],
  /** A script's globals; a module's once it has run to its end. @type {Record<string, unknown> | undefined} */
  exports: undefined,
  /** Set by host.js on first use, which an export's getter may be. @type {import('../../rpc/peer').Peer | undefined} */
  host: undefined,
  /** Functions that were listed before the table of stubs was made. It gives them its first ids. @type {unknown[] | undefined} */
  listed: undefined,
  /** The list of exports, if it needs the walk of lib/rpc/substitute.js. @type {unknown[] | undefined} */
  exportList: undefined,
  /** Set by early-mail.js while it holds messages, which must be delivered before any call is served. @type {((finish: () => void) => void) | undefined} */
  beforeLoaded: undefined,
};
/** @type {(() => void)[]} */
const whenLoaded = [];

function runningInvocation() {
  const invocation = native.swapInvocation(0);
  native.swapInvocation(invocation);
  return invocation;
}

/**
 * @template T
 * @param {(exports: Record<string, unknown>) => T} use Given the exports; for a script, the globals.
 * @returns {T | Promise<T>}
 */
function withExports(use) {
  if (main.exports) return use(main.exports);
  const invocation = runningInvocation();
  return new Promise((resolve, reject) => {
    define(whenLoaded, whenLoaded.length, () => {
      const outer = native.swapInvocation(invocation);
      try {
        if (!native.isCancelled()) resolve(use(/** @type {any} */ (main.exports)));
      } catch (error) {
        reject(error);
      }
      native.swapInvocation(outer);
    });
  });
}

/**
 * @param {Record<string, unknown>} exports
 * @param {unknown[]} functions Gets those that are listed by their offset in it.
 * @returns {unknown[]} Whether a value may hold functions; then each export's name, its offset, and any other value.
 */
function tabulate(exports, functions) {
  const names = keys(exports);
  /** @type {unknown[]} */
  const list = [false];
  for (let i = 0; i < names.length; i++) {
    // With `then`, the host's copy would be taken for a promise.
    if (names[i] === 'then') continue;
    const value = exports[names[i]];
    const isFunction = typeof value === 'function';
    const hasProperties = isFunction && main.host?.isDeep && require('../../rpc/members').propertiesOf(value) !== undefined;
    let offset = isFunction ? indexOf(functions, value) : typeof value === 'symbol' ? SYMBOL : OTHER;
    if (isFunction && !hasProperties && offset < 0 && functions.length < MAX_LISTED && !main.host?.stubs.isImported(value)) {
      offset = functions.length;
      push(functions, value);
    }
    list[0] ||= typeof value === 'object' || (isFunction && offset < 0);
    push(list, names[i]);
    push(list, offset);
    push(list, offset === OTHER ? value : undefined);
  }
  return list;
}

/**
 * Gives functions their ids here, so that a module of nothing else needs no
 * table of stubs until its calls do.
 * @param {Record<string, unknown>} exports
 * @returns {unknown[]} The first id; then each export's name, its id's offset, and any other value.
 */
function describeExports(exports) {
  /** @type {unknown[]} */
  const functions = [];
  const list = tabulate(exports, functions);
  const mayHoldFunctions = list[0];
  const stubs = main.host?.stubs;
  const firstId = (list[0] = stubs ? stubs.exportAll(functions, exports) : 1);
  if (!stubs) main.listed = functions;
  native.serveFunctions(firstId, functions);
  // The list is sent as a plain result. This mark is not cloned.
  if (mayHoldFunctions) define((main.exportList = list), 'listsExports', true, false);
  return list;
}

const listExports = () => withExports(describeExports);

/** @param {any} exports */
function onLoaded(exports) {
  native.serveExports((main.exports = exports));
  for (let i = 0; i < whenLoaded.length; i++) whenLoaded[i]();
  whenLoaded.length = 0;
}

module.exports = { listExports, main, onLoaded, runningInvocation, tabulate, withExports };
