'use strict';
// One connection's tables of functions and RpcTargets. Ids are never reused. An
// export counts the times that it was sent and a release says how many of them
// arrived, so a release may safely cross a new send.
const {
  ObjectPrototype, SafeMap, SafeWeakMap, WeakRef, apply, define, deref, disposeSymbol, errorClasses,
  getOwnPropertyDescriptor, getPrototypeOf, isArray, isSafeInteger, newRegistry, ownKeys, push, rejected, setPrototypeOf,
} = require('./intrinsics');
const { cloneError, threadError, tooMany } = require('./errors');
const { Flag, Kind, Limit, RefType } = require('./protocol');
const realm = require('./realm');
const { Branded, RpcTarget, isRpcTarget, kinds, noteTargetLent, noteTargetReleased } = require('./references');

const { TypeError } = errorClasses;

/** @typedef {import('./peer').Peer} Peer */
/** @typedef {{ id: number, value: any, container: unknown, methods: string[] | undefined, count: number }} Export */
/** @typedef {{ id: number, table: StubTable, kept?: object, watched?: WeakRef<object>, methods: string[] | undefined, count: number }} Import */

/** @type {WeakMap<object, Import>} */
const importOf = new SafeWeakMap();
/** Functions that guests call synchronously. @type {WeakMap<object, boolean>} */
const syncFunctions = new SafeWeakMap();
/** What to do once the other side no longer has a function. @type {WeakMap<object, () => void>} */
const releaseHooks = new SafeWeakMap();
const collector = newRegistry((/** @type {Import} */ entry) => entry.table.release(entry));

const disposedError = () => threadError('RPC_DISPOSED', 'The stub has been disposed of', TypeError);
const unknownExportError = () => threadError('RPC_UNKNOWN_EXPORT', 'The other side has no such function or object', TypeError);

/** @param {string[] | undefined} methods */
const weightOf = (methods) => 1 + (methods ? methods.length : 0);

/** @this {object} */
function dispose() {
  const entry = importOf.get(this);
  entry?.table.release(entry);
}

class TargetStub extends Branded {
  constructor() {
    super();
  }
}
setPrototypeOf(TargetStub.prototype, null);
delete (/** @type {any} */ (TargetStub.prototype).constructor);
define(TargetStub.prototype, disposeSymbol, dispose, false);

// A stub with `then` would be taken for a promise, and called by whoever resolves one with it.
/** @param {unknown} name */
const isMethodName = (name) => typeof name === 'string' && name.length <= Limit.NAME_LENGTH && name !== 'constructor' && name !== 'then';

/** @param {object} target */
function listMethods(target) {
  /** @type {string[]} */
  const methods = [];
  const seen = new SafeMap();
  let holder = getPrototypeOf(target);
  for (; holder && holder !== RpcTarget.prototype && holder !== ObjectPrototype; holder = getPrototypeOf(holder)) {
    if (seen.has(holder) || seen.size > Limit.METHODS * 2) throw cloneError('An RpcTarget has too many methods');
    seen.set(holder, true);
    const names = ownKeys(holder);
    for (let i = 0; i < names.length; i++) {
      if (!isMethodName(names[i]) || seen.has(names[i])) continue;
      seen.set(names[i], true);
      if (typeof getOwnPropertyDescriptor(holder, names[i])?.value === 'function') push(methods, names[i]);
    }
  }
  if (methods.length > Limit.METHODS) throw cloneError('An RpcTarget has too many methods');
  return methods;
}

class StubTable {
  /** @type {Map<number, Export>} */
  #exports = new SafeMap();
  /** @type {Map<unknown, Export>} */
  #exportOf = new SafeMap();
  /** @type {Map<number, Import>} */
  #imports = new SafeMap();
  #lastId = 0;
  exportWeight = 0;
  importWeight = 0;
  /** How many streams the other side may still read. */
  lentStreams = 0;
  #peer;

  /** @param {Peer} peer */
  constructor(peer) {
    this.#peer = peer;
  }

  get sizes() {
    return { exports: this.#exports.size, imports: this.#imports.size };
  }

  clear() {
    this.#exports.forEach((entry) => {
      releaseHooks.get(entry.value)?.();
      if (entry.methods) noteTargetReleased(entry.value, true);
    });
    this.#exports.clear();
    this.#exportOf.clear();
    // Through each entry, the collector would keep this table and its stubs alive.
    this.#imports.forEach((entry) => collector.unregister(entry));
    this.#imports.clear();
  }

  /** @param {any} value */
  isImported(value) {
    return importOf.get(value)?.table === this;
  }

  /**
   * @param {any} value
   * @param {unknown} container
   * @returns {import('./references').Claim | undefined}
   */
  claim(value, container) {
    const imported = importOf.get(value);
    if (imported?.table === this) {
      return {
        describe() {
          if (!imported.count) throw disposedError();
          return [RefType.HOME, imported.id];
        },
      };
    }
    const isFunction = typeof value === 'function';
    if (!isFunction && !imported && !isRpcTarget(value)) return undefined;
    const methods = isFunction ? undefined : (this.#exportOf.get(value)?.methods ?? imported?.methods ?? listMethods(value));
    let id = 0;
    return {
      describe: () => {
        const entry = this.#export(value, container, methods);
        id = entry.id;
        if (entry.count === 1) this.#peer.onLent();
        return isFunction ? [RefType.FUNCTION, id, syncFunctions.has(value)] : [RefType.TARGET, id, entry.methods];
      },
      undo: () => this.unexport(id, 1, false),
    };
  }

  /**
   * @param {unknown} value
   * @param {unknown} container
   * @param {string[] | undefined} methods
   */
  #export(value, container, methods, needsOwnId = false) {
    let entry = this.#exportOf.get(value);
    if (!entry || needsOwnId || (container !== undefined && entry.container !== container)) {
      if (this.exportWeight + weightOf(methods) > Limit.REFERENCE_WEIGHT) throw tooMany('stubs');
      this.exportWeight += weightOf(methods);
      const isFirst = !entry;
      entry = { id: ++this.#lastId, value, container, methods, count: 0 };
      this.#exports.set(entry.id, entry);
      if (isFirst) this.#exportOf.set(value, entry);
      if (methods) noteTargetLent(value);
      if (releaseHooks.has(/** @type {object} */ (value))) this.lentStreams++;
    }
    entry.count++;
    return entry;
  }

  /**
   * Exports the functions under consecutive ids, each as if it had been sent once.
   * @param {unknown[]} functions
   * @param {unknown} container
   * @returns {number} The id of the first.
   */
  exportAll(functions, container) {
    const firstId = this.#lastId + 1;
    for (let i = 0; i < functions.length; i++) this.#export(functions[i], container, undefined, true);
    return firstId;
  }

  /**
   * @param {number} id
   * @param {number} count
   * @param {boolean} [wasSent]
   */
  unexport(id, count, wasSent = true) {
    const entry = this.#exports.get(id);
    if (!entry || (entry.count -= count) > 0) return;
    this.#exports.delete(id);
    if (this.#exportOf.get(entry.value) === entry) this.#exportOf.delete(entry.value);
    this.exportWeight -= weightOf(entry.methods);
    if (releaseHooks.has(entry.value)) this.lentStreams--;
    releaseHooks.get(entry.value)?.();
    if (entry.methods) noteTargetReleased(entry.value, wasSent);
  }

  /** @param {number} id */
  exportedValue(id) {
    return this.#exports.get(id)?.value;
  }

  /** @param {number} id */
  exported(id) {
    const entry = this.#exports.get(id);
    if (!entry) throw unknownExportError();
    return entry;
  }

  /**
   * @param {number} id
   * @param {number} method From 1; 0 for a function.
   * @param {unknown[]} args
   */
  invoke(id, method, args) {
    const { value, container, methods } = this.exported(id);
    if (!methods && method === 0) return apply(value, container, args);
    const found = methods && method >= 1 && method <= methods.length ? value[methods[method - 1]] : undefined;
    if (typeof found !== 'function') throw threadError('RPC_NO_SUCH_METHOD', 'The object has no such method', TypeError);
    return apply(found, value, args);
  }

  /**
   * @param {number} id
   * @param {string[] | undefined} methods
   * @param {boolean} isSync
   * @param {boolean} [isKept] It will live as long as this table, so nothing need watch for its collection.
   */
  import(id, methods, isSync, isKept = false) {
    const known = this.#imports.get(id);
    const living = known && (known.kept ?? deref(known.watched));
    if (known && living) {
      known.count++;
      return living;
    }
    if (known) this.release(known);
    if (this.importWeight + weightOf(methods) > Limit.REFERENCE_WEIGHT) throw tooMany('stubs');

    const peer = this.#peer;
    // Each method holds the stub, so that it is not released while one is in use.
    /** @type {(method: number) => Function} */
    const caller = (method) => (/** @type {unknown[]} */ ...args) => {
      const isLive = stub && entry.count > 0;
      if (!isSync) return isLive ? peer.callStub(id, method, args) : rejected(disposedError());
      if (!isLive) throw disposedError();
      return peer.callBlocking(id, args);
    };
    /** @type {object} */
    const stub = methods ? new TargetStub() : caller(0);
    if (!methods) define(stub, disposeSymbol, dispose, false);
    for (let i = 0; methods && i < methods.length; i++) {
      // Assigning is many times faster than defining, and as safe where no prototype has the key.
      if (methods[i] in stub) define(stub, methods[i], caller(i + 1));
      else /** @type {any} */ (stub)[methods[i]] = caller(i + 1);
    }

    /** @type {Import} */
    const entry = { id, table: this, kept: isKept ? stub : undefined, watched: isKept ? undefined : new WeakRef(stub), methods, count: 1 };
    importOf.set(stub, entry);
    if (!isKept) collector.register(stub, entry, entry);
    this.#imports.set(id, entry);
    this.importWeight += weightOf(methods);
    if (!isKept) peer.onBorrowed();
    return stub;
  }

  /** @param {Import} entry */
  release(entry) {
    const { count, id } = entry;
    if (!count) return;
    entry.count = 0;
    collector.unregister(entry);
    if (!this.#imports.delete(id)) return;
    this.importWeight -= weightOf(entry.methods);
    realm.send(this.#peer.link, Kind.RELEASE, Flag.FORCED, 0, id, count, 0);
  }
}

/**
 * @param {any[]} description
 * @param {import('./references').Incoming} incoming
 */
function tableFor(description, { peer }) {
  if (!peer || !isSafeInteger(description[1])) throw cloneError('A reference is malformed');
  return peer.stubs;
}

kinds[RefType.FUNCTION] = /** @type {any} */ ({
  __proto__: null,
  revive: (/** @type {any[]} */ description, /** @type {any} */ incoming) =>
    tableFor(description, incoming).import(description[1], undefined, incoming.peer.canBlock && description[2] === true),
});

kinds[RefType.TARGET] = /** @type {any} */ ({
  __proto__: null,
  revive(/** @type {any[]} */ description, /** @type {any} */ incoming) {
    const methods = description[2];
    let isValid = isArray(methods) && methods.length <= Limit.METHODS;
    for (let i = 0; isValid && i < methods.length; i++) isValid = isMethodName(methods[i]);
    if (!isValid) throw cloneError('A reference is malformed');
    return tableFor(description, incoming).import(description[1], methods, false);
  },
});

kinds[RefType.HOME] = /** @type {any} */ ({
  __proto__: null,
  revive: (/** @type {any[]} */ description, /** @type {any} */ incoming) =>
    tableFor(description, incoming).exported(description[1]).value,
});

/** @param {object} value */
const isByReference = (value) => importOf.has(value) || isRpcTarget(value);

module.exports = { StubTable, isByReference, releaseHooks, syncFunctions };
