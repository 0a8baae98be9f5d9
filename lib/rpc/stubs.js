'use strict';
// One connection's tables of functions and RpcTargets. Ids are never reused. An
// export counts the times that it was sent and a release says how many of them
// arrived, so a release may safely cross a new send.
const {
  SafeMap, SafeWeakMap, WeakRef, apply, construct, define, deref, disposeSymbol, errorClasses,
  indexOf, isArray, isSafeInteger, later, newRegistry, originals, push, rejected, setPrototypeOf, uncurry,
} = require('./intrinsics');
const { cloneError, threadError, tooMany } = require('./errors');
const { isClass, isMethodName, isPropertyName, listMethods, listWithheld, mayUseThis } = require('./members');
const { Flag, Kind, Limit, RefType } = require('./protocol');
const realm = require('./realm');
const { Branded, RpcTarget, isRpcTarget, kinds } = require('./references');

const classes = later(() => require('./classes'));
const objects = later(() => require('./safe/objects'));
const proxies = later(() => require('./proxies'));

const { TypeError } = errorClasses;
const bind = uncurry(originals.bind);

/** In the place of a method's number, for a function. */
const CALL = 0;
const CONSTRUCT = 1;

/** @typedef {import('./peer').Peer} Peer */
/**
 * What few stubs need.
 * @typedef {object} Extras
 * @property {number[] | undefined} blocking The numbers of the methods that a guest calls synchronously.
 * @property {string[] | undefined} withheld Functions that hang on the original and stay home. Calling one says so.
 */
/** @typedef {{ methods: string[] | undefined, extras: Extras | undefined }} Members */
/** @typedef {Members & { id: number, value: any, container: unknown, count: number }} Export */
/** @typedef {Members & { id: number, table: StubTable, kept?: object, watched?: WeakRef<object>, count: number }} Import */

/** @type {Members} */
const NO_MEMBERS = { methods: undefined, extras: undefined };

/** @type {WeakMap<object, Import>} */
const importOf = new SafeWeakMap();
/** Functions that guests call synchronously. @type {WeakMap<object, boolean>} */
const syncFunctions = new SafeWeakMap();
/** What to do once the other side no longer has a function. @type {WeakMap<object, () => void>} */
const releaseHooks = new SafeWeakMap();
const collector = newRegistry((/** @type {Import} */ entry) => entry.table.release(entry));

const disposedError = () => threadError('RPC_DISPOSED', 'The stub has been disposed of', TypeError);
const unknownExportError = () => threadError('RPC_UNKNOWN_EXPORT', 'The other side has no such function or object', TypeError);

/** @param {Members} members */
const weightOf = ({ methods, extras }) => 1 + (methods?.length ?? 0) + (extras?.withheld?.length ?? 0);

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
define(TargetStub.prototype, originals.toPrimitiveSymbol, () => '[object Stub]', false);

/** @param {object} value */
const isTarget = (value) => isRpcTarget(value) || (realm.typeOf(value) === 'proxy' && proxies().wrapsRpcTarget(value));

/** How many tables export an RpcTarget. NaN once it has been disposed of. @type {WeakMap<object, number>} */
const loans = new SafeWeakMap();

/** @param {object} value A stub that is passed on does not count. */
function noteTargetLent(value) {
  if (isTarget(value)) loans.set(value, (loans.get(value) ?? 0) + 1);
}

/**
 * Disposes of it after the last table, unless it never left.
 * @param {any} value
 * @param {boolean} wasSent
 */
function noteTargetReleased(value, wasSent) {
  const count = loans.get(value);
  if (!count) return;
  const isLast = count === 1 && wasSent;
  loans.set(value, isLast ? NaN : count - 1);
  try {
    if (isLast) value[disposeSymbol]?.();
  } catch (error) {
    // Nobody called it, and the table is in the midst of a change.
    rejected(error);
  }
}

/**
 * @param {any} value
 * @param {boolean} isDeep
 * @returns {Members}
 */
function membersOf(value, isDeep) {
  const isFunction = typeof value === 'function';
  let blocking = syncFunctions.has(value) ? [CALL] : undefined;
  const methods = isFunction ? undefined : listMethods(value, (method, number) => void (syncFunctions.has(method) && push((blocking ??= []), number)));
  const withheld = isFunction && isDeep ? undefined : listWithheld(value, methods);
  return { methods, extras: blocking || withheld ? { blocking, withheld } : undefined };
}

/**
 * @param {string} name
 * @param {boolean} ofTarget
 */
const withheldMethod = (name, ofTarget) => () => {
  const why = ofTarget
    ? "is a field of the RpcTarget, and only its class's methods cross. Make it a method"
    : "is a property of a function, and those cross only with the option stubs: 'deep'. Set that, or use an RpcTarget";
  throw threadError('RPC_NO_SUCH_METHOD', `${name} ${why}`, TypeError);
};

/**
 * Only a class, since `new` on another function would run it in a way that its owner never meant.
 * @param {any} Class
 * @param {unknown[]} args
 * @param {boolean} isDeep
 */
function constructFor(Class, args, isDeep) {
  // It is a third side's, which makes these checks.
  if (importOf.has(Class)) return construct(Class, args);
  if (!isClass(Class)) throw new TypeError('The function behind this stub is not a class');
  const { prototype } = Class;
  const crosses = objects().isInstance(prototype, RpcTarget) || (isDeep && (!classes().traitsOf(prototype).hasMethods || 'toJSON' in prototype));
  if (!crosses) throw cloneError('An instance of this class cannot cross. Make the class extend RpcTarget');
  return construct(Class, args);
}

/**
 * @param {(method: number, args: unknown[]) => unknown} invoke
 * @param {unknown[]} args
 */
function callStub(invoke, ...args) {
  return invoke(new.target ? CONSTRUCT : CALL, args);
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
    if (!isFunction && !imported && !isTarget(value)) return undefined;
    const members = this.#exportOf.get(value) ?? imported ?? membersOf(value, this.#peer.isDeep);
    let id = 0;
    return {
      describe: () => {
        const entry = this.#export(value, container, members);
        id = entry.id;
        if (entry.count === 1) this.#peer.onLent();
        return isFunction ? [RefType.FUNCTION, id, entry.extras] : [RefType.TARGET, id, entry.methods, entry.extras];
      },
      undo: () => this.unexport(id, 1, false),
    };
  }

  /**
   * @param {any} value
   * @param {unknown} container
   * @param {Members} members
   */
  #export(value, container, members, needsOwnId = false) {
    let entry = this.#exportOf.get(value);
    if (!entry || needsOwnId || (container !== undefined && entry.container !== container && mayUseThis(value))) {
      if (this.exportWeight + weightOf(members) > Limit.REFERENCE_WEIGHT) throw tooMany('stubs');
      this.exportWeight += weightOf(members);
      const isFirst = !entry;
      entry = { id: ++this.#lastId, value, container, methods: members.methods, extras: members.extras, count: 0 };
      this.#exports.set(entry.id, entry);
      if (isFirst) this.#exportOf.set(value, entry);
      if (entry.methods) noteTargetLent(value);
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
    for (let i = 0; i < functions.length; i++) this.#export(functions[i], container, NO_MEMBERS, true);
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
    this.exportWeight -= weightOf(entry);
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
   * @param {number} method From 1; for a function, CALL or CONSTRUCT.
   * @param {unknown[]} args
   */
  invoke(id, method, args) {
    const { value, container, methods } = this.exported(id);
    if (!methods && method === CALL) return apply(value, container, args);
    if (!methods && method === CONSTRUCT) return constructFor(value, args, this.#peer.isDeep);
    const found = methods && method >= 1 && method <= methods.length ? value[methods[method - 1]] : undefined;
    if (typeof found !== 'function') throw threadError('RPC_NO_SUCH_METHOD', 'The object has no such method', TypeError);
    return apply(found, value, args);
  }

  /**
   * @param {number} id
   * @param {string[] | undefined} methods
   * @param {Extras | undefined} extras
   * @param {boolean} [isKept] It will live as long as this table, so nothing need watch for its collection.
   */
  import(id, methods, extras, isKept = false) {
    const known = this.#imports.get(id);
    const living = known && (known.kept ?? deref(known.watched));
    if (known && living) {
      known.count++;
      return living;
    }
    if (known) this.release(known);
    const weight = weightOf({ methods, extras });
    if (this.importWeight + weight > Limit.REFERENCE_WEIGHT) throw tooMany('stubs');

    const peer = this.#peer;
    const blocking = extras?.blocking;
    // Each method holds the stub, so that it is not released while one is in use.
    /** @type {(method: number, args: unknown[]) => unknown} */
    const invoke = (method, args) => {
      const isLive = stub && entry.count > 0;
      if (!blocking || indexOf(blocking, method) < 0) return isLive ? peer.callStub(id, method, args) : rejected(disposedError());
      if (!isLive) throw disposedError();
      return peer.callBlocking(id, args, method);
    };
    /** @type {(method: number) => Function} */
    const caller = (method) => (/** @type {unknown[]} */ ...args) => invoke(method, args);
    // A bound function takes `new`, and has no `prototype`.
    /** @type {object} */
    const stub = methods ? new TargetStub() : bind(callStub, undefined, invoke);
    if (!methods) define(stub, disposeSymbol, dispose, false);
    for (let i = 0; methods && i < methods.length; i++) {
      // Assigning is many times faster than defining, and as safe where no prototype has the key.
      if (methods[i] in stub) define(stub, methods[i], caller(i + 1));
      else /** @type {any} */ (stub)[methods[i]] = caller(i + 1);
    }
    const withheld = extras?.withheld;
    for (let i = 0; withheld && i < withheld.length; i++) {
      if (!(withheld[i] in stub)) define(stub, withheld[i], withheldMethod(withheld[i], !!methods), false);
    }

    /** @type {Import} */
    const entry = { id, table: this, kept: isKept ? stub : undefined, watched: isKept ? undefined : new WeakRef(stub), methods, extras, count: 1 };
    importOf.set(stub, entry);
    if (!isKept) collector.register(stub, entry, entry);
    this.#imports.set(id, entry);
    this.importWeight += weight;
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
    this.importWeight -= weightOf(entry);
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

/** @type {(list: unknown, maxLength: number, isItem: (item: unknown) => boolean) => void} */
function checkList(list, maxLength, isItem) {
  let isValid = isArray(list) && list.length <= maxLength;
  for (let i = 0; isValid && isArray(list) && i < list.length; i++) isValid = isItem(list[i]);
  if (!isValid) throw cloneError('A reference is malformed');
}

/**
 * @param {any} extras
 * @param {import('./references').Incoming} incoming
 * @returns {Extras | undefined}
 */
function readExtras(extras, { peer }) {
  if (!extras) return undefined;
  const { withheld } = extras;
  if (withheld !== undefined) checkList(withheld, Limit.WITHHELD_NAMES, isPropertyName);
  // Only a host may have the other side wait for it.
  return { blocking: peer?.canBlock ? extras.blocking : undefined, withheld };
}

kinds[RefType.FUNCTION] = /** @type {any} */ ({
  __proto__: null,
  revive: (/** @type {any[]} */ description, /** @type {any} */ incoming) =>
    tableFor(description, incoming).import(description[1], undefined, readExtras(description[2], incoming)),
});

kinds[RefType.TARGET] = /** @type {any} */ ({
  __proto__: null,
  revive(/** @type {any[]} */ description, /** @type {any} */ incoming) {
    const methods = description[2];
    checkList(methods, Limit.METHODS, isMethodName);
    return tableFor(description, incoming).import(description[1], methods, readExtras(description[3], incoming));
  },
});

kinds[RefType.HOME] = /** @type {any} */ ({
  __proto__: null,
  revive: (/** @type {any[]} */ description, /** @type {any} */ incoming) =>
    tableFor(description, incoming).exported(description[1]).value,
});

/** @param {object} value */
const isByReference = (value) => importOf.has(value) || isTarget(value);

module.exports = { StubTable, isByReference, noteTargetLent, noteTargetReleased, releaseHooks, syncFunctions };
