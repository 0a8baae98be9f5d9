// The globals of a guest, for code that is compiled with neither `lib: ["dom"]` nor @types/node.
/// <reference lib="es2022" />
/// <reference lib="esnext.disposable" />
/// <reference path="crypto.d.ts" />
/// <reference path="events.d.ts" />
/// <reference path="fetch.d.ts" />
/// <reference path="performance.d.ts" />
/// <reference path="sockets.d.ts" />
/// <reference path="streams.d.ts" />
/// <reference path="text.d.ts" />
/// <reference path="wasm.d.ts" />

type BufferSource = ArrayBuffer | ArrayBufferView;
type Transferable = ArrayBuffer | MessagePort | ReadableStream | WritableStream;

interface StructuredSerializeOptions {
  transfer?: readonly Transferable[];
}

/** Declare this interface again, with the members that your host passes. */
interface Env {}
/** Only if the host has passed one. */
declare var env: Env;
declare var self: typeof globalThis;

// ---- The host

/** Emits `'message'` on the host. */
declare function postMessage(value: unknown, transfer?: readonly Transferable[] | StructuredSerializeOptions): void;
declare var onmessage: ((event: MessageEvent) => unknown) | null;
/** Ends the guest after this task and its microtasks. */
declare function close(): void;
/** Runs when the host calls `close()`. */
declare var onclose: (() => unknown) | null | undefined;

/** Extend this to pass an object by reference. The host gets a stub of its methods. */
declare class RpcTarget {
  #private;
}

interface Console {
  log(...data: unknown[]): void;
  info(...data: unknown[]): void;
  debug(...data: unknown[]): void;
  warn(...data: unknown[]): void;
  error(...data: unknown[]): void;
  trace(...data: unknown[]): void;
  assert(condition?: unknown, ...data: unknown[]): void;
  dir(value?: unknown, options?: object): void;
  dirxml(...data: unknown[]): void;
  table(rows?: unknown, columns?: readonly string[]): void;
  group(...data: unknown[]): void;
  groupCollapsed(...data: unknown[]): void;
  groupEnd(): void;
  clear(): void;
  count(label?: string): void;
  countReset(label?: string): void;
  time(label?: string): void;
  timeLog(label?: string, ...data: unknown[]): void;
  timeEnd(label?: string): void;
}
declare var console: Console;

// ---- Channels and ports

type Taken<T> = { done: false; value: T } | { done: true; value: undefined };

/** A bounded many-to-many queue of cloned values. */
declare class Channel<T = any> {
  #private;
  /** With the default capacity, 0, each put waits for a take. */
  constructor(capacity?: number);
  put(value: T, options?: { signal?: AbortSignal; transfer?: readonly Transferable[] }): Promise<void>;
  take(options?: { signal?: AbortSignal }): Promise<Taken<T>>;
  close(): void;
  [Symbol.asyncIterator](): AsyncIterableIterator<T>;
}

type Selected<Case> =
  Case extends Channel<infer T> ? { channel: Case } & Taken<T>
    : Case extends readonly [infer Target, unknown] ? { channel: Target; done: boolean; value: undefined }
      : never;

/** Completes exactly one case: a channel to take from, or a channel and a value to put. */
declare function select<const Cases extends readonly (Channel | readonly [Channel, unknown])[]>(
  cases: Cases, options?: { signal?: AbortSignal }): Promise<Selected<Cases[number]>>;

interface MessageEventMap {
  message: MessageEvent;
  messageerror: MessageEvent;
}

declare class MessageChannel {
  readonly port1: MessagePort;
  readonly port2: MessagePort;
}

declare class MessagePort extends EventTarget<MessageEventMap> {
  private constructor();
  onmessage: EventHandler<MessageEvent>;
  onmessageerror: EventHandler<MessageEvent>;
  onclose: EventHandler;
  postMessage(value: unknown, transfer?: readonly Transferable[] | StructuredSerializeOptions): void;
  start(): void;
  close(): void;
}

declare class BroadcastChannel extends EventTarget<MessageEventMap> {
  constructor(name: string);
  readonly name: string;
  onmessage: EventHandler<MessageEvent>;
  onmessageerror: EventHandler<MessageEvent>;
  postMessage(value: unknown): void;
  close(): void;
}

// ---- Timers, and the rest

declare function setTimeout<Args extends unknown[]>(callback: (...args: Args) => unknown, ms?: number, ...args: Args): number;
declare function setTimeout(callback: (value: void) => unknown, ms?: number): number;
declare function setInterval<Args extends unknown[]>(callback: (...args: Args) => unknown, ms?: number, ...args: Args): number;
declare function setImmediate<Args extends unknown[]>(callback: (...args: Args) => unknown, ...args: Args): number;
declare function setImmediate(callback: (value: void) => unknown): number;
declare function clearTimeout(id: number | undefined): void;
declare function clearInterval(id: number | undefined): void;
declare function clearImmediate(id: number | undefined): void;
declare function queueMicrotask(callback: () => unknown): void;
declare function structuredClone<T>(value: T, options?: StructuredSerializeOptions): T;

/** It says the same on every host. */
declare class Navigator {
  private constructor();
  readonly hardwareConcurrency: number;
  readonly language: string;
  readonly languages: readonly string[];
  readonly platform: string;
  readonly userAgent: string;
}
declare var navigator: Navigator;
