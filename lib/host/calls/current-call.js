'use strict';
// currentCall(): tells a host function which guest called it, and when to give up.
const { AsyncLocalStorage } = require('node:async_hooks');
const { getEventListeners } = require('node:events');

/** Before Node.js 24 an AsyncLocalStorage in use slows every promise, so this one is used only where it may be needed. @type {AsyncLocalStorage<CallScope>} */
const storage = new AsyncLocalStorage();
/** The scope of the host function that is on the stack. @type {CallScope | undefined} */
let running;
let hasBeenAsked = false;
/** Keeps a scope for as long as its signal lives. @type {WeakMap<AbortSignal, CallScope>} */
const scopeOf = new WeakMap();

/** What the host functions of one call share. It does not hold the call, whose async context may hold an earlier scope, and so on without end. */
class CallScope {
  /** @type {GuestScopes | undefined} */
  guest;
  /** @type {AbortController | undefined} */
  #controller;
  /** @type {{ reason: unknown } | undefined} */
  #end;

  get signal() {
    if (this.#controller) return this.#controller.signal;
    const { signal } = (this.#controller = new AbortController());
    const end = this.#end ?? this.guest?.exit;
    if (end) this.#controller.abort(end.reason);
    else this.guest?.watch(this);
    scopeOf.set(signal, this);
    return signal;
  }

  /** @param {unknown} reason */
  abort(reason) {
    this.#end ??= { reason };
    this.#controller?.abort(reason);
  }

  /**
   * @param {() => void} serve
   * @param {boolean} mayAwait
   */
  run(serve, mayAwait) {
    const outer = running;
    running = this;
    try {
      // Another guest's scope must not show through.
      if (mayAwait || hasBeenAsked || storage.getStore()) storage.run(this, serve);
      else serve();
    } finally {
      running = outer;
    }
  }
}

/** The scopes of one guest, whose signals its exit aborts. */
class GuestScopes {
  thread;
  /** @type {{ reason: unknown } | undefined} */
  exit;
  /** For code that belongs to no call. */
  #own = new CallScope();
  /** A guest may serve calls without end, so a scope is let go once its signal has no listener. @type {{ weak: WeakRef<CallScope>, strong: CallScope | undefined }[]} */
  #watched = [];
  #sweepAt = 64;

  /** @param {unknown} thread */
  constructor(thread) {
    this.thread = thread;
  }

  /** @param {import('./call').Call | undefined} call */
  of(call) {
    const scope = call ? (call.scope ??= new CallScope()) : this.#own;
    scope.guest = this;
    return scope;
  }

  /** @param {CallScope} scope */
  watch(scope) {
    if (this.#watched.length >= this.#sweepAt) this.#sweep();
    this.#watched.push({ weak: new WeakRef(scope), strong: scope });
  }

  #sweep() {
    this.#watched = this.#watched.filter((each) => {
      const scope = each.weak.deref();
      if (!scope || scope.signal.aborted) return false;
      each.strong = getEventListeners(scope.signal, 'abort').length ? scope : undefined;
      return true;
    });
    this.#sweepAt = this.#watched.length * 2 + 64;
  }

  /** @param {unknown} reason */
  end(reason) {
    this.exit = { reason };
    for (const { weak } of this.#watched.splice(0)) weak.deref()?.abort(reason);
  }
}

function currentCall() {
  hasBeenAsked = true;
  const scope = running ?? storage.getStore();
  return scope && {
    thread: scope.guest?.thread,
    get signal() {
      return scope.signal;
    },
  };
}

module.exports = { CallScope, GuestScopes, currentCall };
