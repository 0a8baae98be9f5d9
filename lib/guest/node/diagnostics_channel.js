'use strict';
// A guest's channels are its own.
const { checkFunction, invalidType } = require('./support/errors');
const { unsupported } = require('./support/refusals');
const { addTick } = require('./support/runtime');

const TRACE_EVENTS = ['start', 'end', 'asyncStart', 'asyncEnd', 'error'];

/** @type {Map<unknown, Channel>} */
const channels = new Map();

/** @param {unknown} error */
const throwLater = (error) => addTick(() => { throw error; }, []);

class Channel {
  /** Replaced, and never changed, so that a subscriber may unsubscribe. @type {Function[]} */
  #subscribers = [];
  #stores = new Map();

  /** @param {unknown} name */
  constructor(name) {
    this.name = name;
    channels.set(name, this);
  }

  get hasSubscribers() {
    return this.#subscribers.length + this.#stores.size > 0;
  }

  /** @param {Function} subscriber */
  subscribe(subscriber) {
    this.#subscribers = [...this.#subscribers, checkFunction(subscriber, 'subscription')];
  }

  /** @param {Function} subscriber */
  unsubscribe(subscriber) {
    const at = this.#subscribers.indexOf(subscriber);
    this.#subscribers = this.#subscribers.filter((_, i) => i !== at);
    return at >= 0;
  }

  /** @param {unknown} message */
  publish(message) {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        throwLater(error);
      }
    }
  }

  /** @type {AnyFunction} */
  bindStore(store, transform) {
    this.#stores.set(store, transform);
  }

  /** @param {unknown} store */
  unbindStore(store) {
    return this.#stores.delete(store);
  }

  /** @type {AnyFunction} */
  runStores(message, callback, self, ...args) {
    let run = () => (this.publish(message), Reflect.apply(callback, self, args));
    for (const [store, transform] of this.#stores) {
      try {
        run = store.run.bind(store, transform ? transform(message) : message, run);
      } catch (error) {
        throwLater(error);
      }
    }
    return run();
  }
}

/** @param {unknown} name */
function channel(name) {
  if (typeof name !== 'string' && typeof name !== 'symbol') throw invalidType('channel', 'one of type string or symbol', name);
  return channels.get(name) ?? new Channel(name);
}

/** @type {(tracing: any, context: any, error: unknown) => void} */
function noteError(tracing, context, error) {
  context.error = error;
  tracing.error.publish(context);
}

/** @type {(tracing: any, context: any, action: () => unknown) => unknown} */
const trace = (tracing, context, action) => tracing.start.runStores(context, () => {
  try {
    return action();
  } catch (error) {
    noteError(tracing, context, error);
    throw error;
  } finally {
    tracing.end.publish(context);
  }
});

/** @type {Functions} */
const tracingMethods = {
  subscribe(handlers) {
    for (const event of TRACE_EVENTS) if (handlers[event]) this[event].subscribe(handlers[event]);
  },
  unsubscribe(handlers) {
    return TRACE_EVENTS.map((event) => !handlers[event] || this[event].unsubscribe(handlers[event])).every(Boolean);
  },
  traceSync(action, context = {}, self = undefined, ...args) {
    return this.hasSubscribers ? trace(this, context, () => (context.result = action.apply(self, args))) : action.apply(self, args);
  },
  tracePromise(action, context = {}, self = undefined, ...args) {
    if (!this.hasSubscribers) return action.apply(self, args);
    const finish = () => (this.asyncStart.publish(context), this.asyncEnd.publish(context));
    return trace(this, context, () => Promise.resolve(action.apply(self, args)).then((result) => {
      context.result = result;
      finish();
      return result;
    }, (error) => {
      noteError(this, context, error);
      finish();
      throw error;
    }));
  },
  traceCallback(action, position = -1, context = {}, self = undefined, ...args) {
    if (!this.hasSubscribers) return action.apply(self, args);
    const callback = checkFunction(args.at(position), 'callback');
    const tracing = this;
    args.splice(position, 1, /** @type {AnyFunction} */ function traced(...outcome) {
      if (outcome[0]) noteError(tracing, context, outcome[0]);
      else context.result = outcome[1];
      return tracing.asyncStart.runStores(context, () => {
        try {
          return callback.apply(this, outcome);
        } finally {
          tracing.asyncEnd.publish(context);
        }
      });
    });
    return trace(this, context, () => action.apply(self, args));
  },
};

/** @param {any} source A name, or the five channels. */
function tracingChannel(source) {
  const own = Object.fromEntries(TRACE_EVENTS.map((event) => [event, typeof source === 'string' ? channel(`tracing:${source}:${event}`) : source?.[event]]));
  if (!Object.values(own).every((each) => each instanceof Channel)) throw invalidType('nameOrChannels', 'of type string or an instance of TracingChannel', source);
  return {
    __proto__: tracingMethods,
    ...own,
    get hasSubscribers() {
      return Object.values(own).some((each) => each.hasSubscribers);
    },
  };
}

module.exports = {
  Channel,
  channel,
  tracingChannel,
  ...unsupported('diagnostics_channel', 'BoundedChannel boundedChannel'),
  hasSubscribers: (/** @type {unknown} */ name) => channels.get(name)?.hasSubscribers ?? false,
  subscribe: (/** @type {unknown} */ name, /** @type {Function} */ subscriber) => channel(name).subscribe(subscriber),
  unsubscribe: (/** @type {unknown} */ name, /** @type {Function} */ subscriber) => channel(name).unsubscribe(subscriber),
};
