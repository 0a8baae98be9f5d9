/// <reference types="node" />
/// <reference lib="esnext.disposable" />

import { EventEmitter } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Http2ServerResponse } from 'node:http2';
import type { Duplex, Readable } from 'node:stream';
import type { Session } from 'node:inspector/promises';
import type { MessagePort } from 'node:worker_threads';

// ---- What crosses the boundary

declare const targetBrand: unique symbol;
declare const syncBrand: unique symbol;

type AnyFunction = (...args: any[]) => any;

/**
 * Extend this to pass an object by reference. The other side gets a stub of its methods. If it has a
 * `[Symbol.dispose]()`, that runs once, when the last stub is released or its holder ends.
 */
export class RpcTarget {
  private readonly [targetBrand]: true;
}

/** A function that `sync()` has marked. */
export type SyncFunction<F extends AnyFunction> = F & { readonly [syncBrand]: true };

/** Marks an `env` function as synchronous for the guest. It may be async on the host. */
export function sync<F extends AnyFunction>(fn: F): SyncFunction<F>;

type AnyClass = abstract new (...args: any[]) => any;
type Primitive = string | number | bigint | boolean | symbol | null | undefined;

/** What a call of a stub gives. `sync()` makes it a value, and otherwise it is a promise. */
type Answer<F, Result> = F extends { readonly [syncBrand]: true } ? Remote<Awaited<Result>> : Promise<Remote<Awaited<Result>>>;

/** These cross only with `stubs: 'deep'`. */
type PropertiesOf<F> = [Exclude<keyof F, symbol | 'prototype'>] extends [never] ? unknown
  : { [Name in keyof F as Exclude<Name, symbol | 'prototype' | 'constructor' | 'then'>]: Remote<F[Name]> };

/** The other side's function, class or `RpcTarget`. Disposing of it releases the original. */
export type Stub<T> = Disposable & (
  T extends (...args: infer Args) => infer Result ? ((...args: Args) => Answer<T, Result>) & PropertiesOf<T>
    : T extends abstract new (...args: infer Args) => infer Instance ? (new (...args: Args) => Promise<Remote<Instance>>) & PropertiesOf<T>
      : { [Name in keyof T as T[Name] extends AnyFunction ? Name & string : never]: Stub<T[Name]> }
);

/** Objects that keep their class on the other side. */
type KeepsClass =
  | Date | RegExp | Error | Map<unknown, unknown> | Set<unknown> | ArrayBufferLike | ArrayBufferView
  | URL | URLSearchParams | Headers | Blob | FormData
  | AbortSignal | Request | Response | ReadableStream | WritableStream | MessagePort | Channel<any>;

/** The other side's generator, with `stubs: 'deep'`. */
export interface RemoteIterator<T, Return = any, Next = any> extends AsyncDisposable {
  next(value?: Next): Promise<IteratorResult<Remote<T>, Remote<Return>>>;
  return(value?: Return): Promise<IteratorResult<Remote<T>, Remote<Return>>>;
  throw(error: unknown): Promise<IteratorResult<Remote<T>, Remote<Return>>>;
  [Symbol.asyncIterator](): this;
}

/** TypeScript works out a mapped array at once, which never ends for a recursive type. It puts off `X[]`. */
type RemoteData<T> =
  T extends readonly (infer Item)[]
    ? Item[] extends T ? (T extends unknown[] ? Remote<Item>[] : readonly Remote<Item>[]) : { [Key in keyof T]: Remote<T[Key]> }
    : { [Key in keyof T]: Remote<T[Key]> };

/**
 * A value as the other side sees it. A guest's `env` is a `Remote` of the host's. In a call, nested functions,
 * promises and iterables cross only with `stubs: 'deep'`.
 */
export type Remote<T> =
  0 extends 1 & T ? any
    : T extends Primitive ? T
      : T extends AnyFunction | AnyClass | RpcTarget ? Stub<T>
        : T extends KeepsClass ? T
          : T extends Promise<infer Value> ? Promise<Remote<Value>>
            : T extends { toJSON(): infer Json } ? (Json extends Primitive ? Json : RemoteData<Json>)
              : T extends Generator<infer Item, infer Return, infer Next> | AsyncGenerator<infer Item, infer Return, infer Next>
                ? RemoteIterator<Awaited<Item>, Return, Next>
                : T extends AsyncIterable<infer Item> ? AsyncIterable<Remote<Item>>
                  : T extends object ? RemoteData<T>
                    : T;

export type Transferable = ArrayBuffer | MessagePort | ReadableStream | WritableStream;

// ---- Options

export interface MemoryLimits {
  /** The heap and buffers together. 512 by default, or more beside large generations; `Infinity` or 0 sets no limit. */
  maxMemoryMb?: number;
  maxOldGenerationSizeMb?: number;
  maxYoungGenerationSizeMb?: number;
}

export interface ResourceLimits extends MemoryLimits {
  /** CPU time for one task and the microtasks that follow it. */
  maxTaskCpuTimeMs?: number;
  /** CPU time for all tasks together. */
  maxCpuTimeMs?: number;
  /** The bound on what is queued each way. Default 64. */
  maxQueuedMb?: number;
}

export type ImportAttributes = Record<string, string>;

/** Text, or its bytes in UTF-8, or in UTF-16 with a byte order mark. */
export type Source = string | ArrayBuffer | ArrayBufferView;

export interface LoadResult {
  source: Source;
  /** Default `'module'`. `'detect'` is CommonJS unless it parses only as an ES module. */
  format?: 'module' | 'commonjs' | 'detect' | 'json' | 'text' | 'bytes' | 'wasm' | 'module-typescript' | 'commonjs-typescript' | 'detect-typescript';
  /** Where the module really is, if not at the URL that was asked for. */
  url?: string;
}

type HookResult<T> = T | undefined | PromiseLike<T | undefined>;

export interface LoadContext {
  attributes: ImportAttributes;
  /** For a package's `exports`. A guest always gives them; they have `'node'` under `nodeCompat`. */
  conditions?: readonly string[];
  /** Present when the guest's main source is TypeScript. */
  typescript?: true;
}

export interface ResolveContext extends LoadContext {
  referrer: string;
  /** Present when a CommonJS module asks. */
  kind?: 'require';
}

export interface ModuleHooks {
  /** Asked for specifiers that are neither URLs nor paths, and for those of Node's modules. */
  resolve(specifier: string, context: ResolveContext): HookResult<{ url: string }>;
  /** Asked for URLs that `modules` lacks. */
  load(url: string, context: LoadContext): HookResult<LoadResult>;
}

export interface PackagesOptions {
  /** Nothing outside this folder is read. */
  root: string | URL;
  /** The packages that may be imported, with their dependencies. Default all. */
  allow?: readonly string[];
  /** More conditions for `exports` and `imports`. */
  conditions?: readonly string[];
  /** What to import in place of a name: another name, a path from the root, or `false` for an empty module. */
  alias?: Record<string, string | false>;
  /** Whether to serve `.ts`, `.mts` and `.cts`. By default only to a guest whose main source is TypeScript. */
  typescript?: boolean;
}

/** Hooks that serve the files and npm packages under a folder. */
export function packages(options: PackagesOptions): ModuleHooks;

export interface AllowOriginsOptions {
  /** Default 20. */
  maxRedirects?: number;
  /** Of a request's body, and of a response's once it is decompressed. Default 128 MB. */
  maxBodyBytes?: number;
}

/** A function for the option `fetch`. It reaches the listed origins only, after redirects too. */
export function allowOrigins(
  origins: readonly (string | URL)[], options?: AllowOriginsOptions): (input: Request | URL | string, init?: RequestInit) => Promise<Response>;

export interface GreenThreadOptions<Env = unknown> extends Partial<ModuleHooks> {
  /** Default `'script'`, in sloppy mode. */
  type?: 'script' | 'module' | 'module-typescript';
  /** For stacks. For a module, its absolute URL or path. */
  filename?: string | URL;
  /** Added to the line numbers in stacks, as in `node:vm`. */
  lineOffset?: number;
  /** Added to the columns of the first line. */
  columnOffset?: number;
  /** The guest's `env` global. Functions and `RpcTarget`s become stubs; the rest is cloned. */
  env?: Env;
  /**
   * With `'deep'`, functions at any depth of plain objects and arrays cross calls as stubs, with their properties,
   * and so do promises, generators and async iterables. Each is authority, so the default is `'direct'`.
   */
  stubs?: 'direct' | 'deep';
  /**
   * Gives what the guest gets, whole, in place of an error of the host's. By default, and for
   * `undefined`, that is its class, name, message, and fields that are strings, numbers or booleans.
   */
  exposeError?: (error: any) => unknown;
  /** Gives the guest a global `fetch`, and with `nodeCompat` its `http` and `https` clients. It decides what the guest may reach. */
  fetch?: (request: Request) => Response | Promise<Response>;
  /** Where the guest lives. By default as `'isolate'`, but in a shared helper process if this one has no room. */
  isolation?: 'isolate' | 'process' | SharedIsolate | SharedProcess;
  /** Sources by URL or absolute path. */
  modules?: Record<string, Source | LoadResult>;
  /** Gives it Node's modules and globals, and packages' builds for Node. Default true with `packages()` or `fromFile`. */
  nodeCompat?: boolean;
  /** The names that the guest may use for a `BroadcastChannel`. */
  broadcastScopes?: readonly string[];
  isolateGroup?: 'new' | 'default' | IsolateGroup;
  /** Lets a debugger attach. With `'wait'` the guest runs nothing until one tells it to. */
  inspect?: boolean | 'wait';
  resourceLimits?: ResourceLimits;
  /** The defaults for every call into the guest, through stubs too. */
  callLimits?: CallLimits;
  /** With `'report'`, an uncaught error rejects its call, or is an `'uncaught'` event, and the guest lives. Default `'exit'`. */
  uncaught?: 'exit' | 'report';
  /** Where the guest's console output goes. Default the host's console. */
  console?: Partial<Console> | false;
  /** Whether the guest may compile strings and WebAssembly. Both default to true. */
  codeGeneration?: { strings?: boolean; wasm?: boolean };
}

/** A limit of a call ends that call; the guest lives on. */
export interface CallLimits {
  /** Wall time, from the call. */
  timeoutMs?: number;
  /** CPU time for the whole invocation, across awaits and timers. */
  maxCpuTimeMs?: number;
}

export interface CallUsage {
  cpuTimeMs: number;
  wallTimeMs: number;
}

export interface CallOptions extends CallLimits {
  signal?: AbortSignal;
  /** Called once as the call settles, however it does. */
  onusage?: (usage: CallUsage) => void;
  transfer?: readonly Transferable[];
}

export interface EvaluateOptions extends CallOptions {
  filename?: string;
  lineOffset?: number;
  columnOffset?: number;
  /** Makes the source the body of an async function, whose parameters are these keys. Values cross as a call's arguments do. */
  bindings?: Readonly<Record<string, unknown>>;
}

// ---- Green threads

export interface CPUProfileHandle {
  /** The JSON of a `.cpuprofile` file. Gives the same promise each time. */
  stop(): Promise<string>;
  [Symbol.asyncDispose](): Promise<void>;
}

/** As from `v8.getHeapStatistics()`. */
export interface HeapStatistics {
  total_heap_size: number;
  total_heap_size_executable: number;
  total_physical_size: number;
  total_available_size: number;
  used_heap_size: number;
  heap_size_limit: number;
  malloced_memory: number;
  peak_malloced_memory: number;
  does_zap_garbage: boolean;
  number_of_native_contexts: number;
  number_of_detached_contexts: number;
  total_global_handles_size: number;
  used_global_handles_size: number;
  external_memory: number;
}

export interface Usage {
  cpuTimeMs: number;
  memoryBytes: number;
  /** Kept after the exit. */
  peakMemoryBytes: number;
  tasks: number;
  queuedBytes: number;
}

export interface CurrentCall {
  /** The guest that called. */
  readonly thread: GreenThread;
  /** Aborts when the host's call that this serves is cancelled, or the guest exits. */
  readonly signal: AbortSignal;
}

/** In a host function that a guest has called. Undefined elsewhere. */
export function currentCall(): CurrentCall | undefined;

export interface StallEvent {
  greenThread: GreenThread;
  reason: 'pool';
  runningMs: number;
  /** Puts off the policy's fallback. */
  extend(ms: number): void;
  terminate(): void;
}

export interface GreenThreadEvents {
  message: [value: any];
  /** What the guest threw, or its limit's error. */
  error: [error: any];
  /** With `uncaught: 'report'`: an error that belongs to no open call. */
  uncaught: [error: any];
  /** 0 after a close, else 1. */
  exit: [exitCode: number];
  stall: [event: StallEvent];
}

type FunctionName<Exports> = string & {
  [Name in keyof Exports]-?: Exports[Name] extends AnyFunction ? Name : never;
}[keyof Exports];

type ArgumentsOf<F> = 0 extends 1 & F ? any[] : F extends (...args: infer Args) => any ? Args : never;
type ResultOf<F> = 0 extends 1 & F ? any : F extends (...args: any[]) => infer Result ? Remote<Awaited<Result>> : never;

/** The arguments may be left out where the function needs none. */
type CallParameters<F> = [] extends ArgumentsOf<F>
  ? [args?: Readonly<ArgumentsOf<F>>, options?: CallOptions]
  : [args: Readonly<ArgumentsOf<F>>, options?: CallOptions];

/**
 * JavaScript in an isolated context, run on the shared pool.
 *
 * `Exports` describes the main module's exports, or a script's global functions, as the guest writes them.
 */
export class GreenThread<Exports extends object = Record<string, any>, Env = unknown>
  extends EventEmitter<GreenThreadEvents> {
  constructor(source: Source, options?: GreenThreadOptions<Env>);

  /**
   * A module guest from a file. With no hooks it can import what is under its folder only if it is that
   * folder's entry point, and the host's program is not there. Pass `packages({ root })` for more.
   */
  static fromFile<Exports extends object = Record<string, any>, Env = unknown>(
    path: string | URL, options?: Omit<GreenThreadOptions<Env>, 'type'>): GreenThread<Exports, Env>;

  /** Modules only: the main module's exports, after top-level await. */
  readonly exports: Promise<{ [Name in keyof Exports]: Remote<Exports[Name]> }>;
  /** Undefined while it runs. */
  readonly exitCode: number | undefined;
  /** Where it runs. `'shared-process'` for a guest that has spilled. */
  readonly isolation: 'isolate' | 'shared-isolate' | 'process' | 'shared-process';

  /** Sends a structured clone to the guest's `onmessage`. */
  postMessage(value: unknown, transfer?: readonly Transferable[] | { transfer?: readonly Transferable[] }): void;

  /** Runs a script in the guest, and gives a clone of its completion value. */
  evaluate<Result = any>(source: Source, options?: EvaluateOptions): Promise<Result>;
  /** `evaluate`, blocking the host. */
  evaluateSync<Result = any>(source: Source, options?: EvaluateOptions): Result;

  /** Calls an export or, in a script, a global function. */
  call<Name extends FunctionName<Exports>>(
    name: Name, ...rest: CallParameters<Exports[Name]>): Promise<ResultOf<Exports[Name]>>;
  /** `call`, blocking the host. */
  callSync<Name extends FunctionName<Exports>>(
    name: Name, ...rest: CallParameters<Exports[Name]>): ResultOf<Exports[Name]>;

  /** Calls `export default { fetch(request, env, ctx) }`. The limits last until the body of the response ends. */
  fetch(request: Request | URL | string, options?: Omit<CallOptions, 'transfer'>): Promise<Response>;

  /** Answers at once, also while the guest runs. */
  usage(): Usage;
  /** These three work on a guest that spins, and count against none of its limits. */
  startCpuProfile(): Promise<CPUProfileHandle>;
  /** The JSON of a `.heapsnapshot` file. In a SharedIsolate it holds only this guest's share. */
  getHeapSnapshot(options?: { exposeInternals?: boolean; exposeNumericValues?: boolean }): Promise<Readable>;
  /** Of its isolate, which in a SharedIsolate holds others too. */
  getHeapStatistics(): Promise<HeapStatistics>;

  /** A debugger with no socket. The guest must have the option `inspect`. */
  inspectorSession(): InspectorSession;

  /** Lets the guest finish what is pending, for up to `timeoutMs` (default 5000). Gives the exit code. */
  close(options?: { timeoutMs?: number }): Promise<number>;
  /** Interrupts running code. Gives the exit code. */
  terminate(): Promise<number>;
  [Symbol.asyncDispose](): Promise<void>;

  ref(): this;
  /** Lets the host exit while this guest lives. */
  unref(): this;
}

// ---- Templates

/** What one guest of a template may have of its own. Each limit that is left out is the template's. */
export type TemplateStartOptions<Env = unknown> =
  Pick<GreenThreadOptions<Env>, keyof GreenThreadOptions & ('env' | 'stubs' | 'console' | 'fetch' | 'resourceLimits' | 'callLimits' | 'uncaught' | 'broadcastScopes' | 'isolation' | 'inspect')>;

/** A source that has run already. Each of its guests starts in the state that it left, and shares nothing with the others. */
export class Template<Exports extends object = Record<string, any>, Env = unknown> {
  private constructor();
  /** Runs the source, top-level await included, with no `env`. The options are its guests' defaults. */
  static create<Exports extends object = Record<string, any>, Env = unknown>(
    source: Source, options?: GreenThreadOptions<Env>): Promise<Template<Exports, Env>>;
  static fromFile<Exports extends object = Record<string, any>, Env = unknown>(
    path: string | URL, options?: Omit<GreenThreadOptions<Env>, 'type'>): Promise<Template<Exports, Env>>;

  /** With `'replay'`, each guest runs the source anew. */
  readonly mode: 'snapshot' | 'replay';
  readonly replayReason: string | undefined;

  start(options?: TemplateStartOptions<Env>): GreenThread<Exports, Env>;
  /** One call, in a guest that is never used before or after. */
  call<Result = any>(name: keyof Exports & string, args?: readonly unknown[], options?: TemplateStartOptions<Env> & CallOptions): Promise<Result>;
  /** One evaluation, in a guest that is never used before or after. */
  evaluate<Result = any>(source: Source, options?: TemplateStartOptions<Env> & EvaluateOptions): Promise<Result>;
  /** Keeps that many guests ready, and resolves once they are. */
  setWarmPoolSize(size: number): Promise<void>;
  /** Frees it. Running guests go on. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

// ---- Tenants

/** 0 and `Infinity` set no limit. */
export interface TenantLimits {
  /** Requests and calls at once. Default 1,024. */
  maxInFlight?: number;
  /** Of a request that comes through `listener`. Default 128 MB. */
  maxBodyBytes?: number;
  /** A tenant's own merge with the defaults, key by key. */
  webSockets?: WebSocketLimits;
}

export interface WebSocketLimits {
  /** Open sockets and handshakes. Default 1,024. */
  maxSockets?: number;
  /** Of one message from a client. Default 1 MB. */
  maxMessageBytes?: number;
  /** What a tenant has sent, and its clients have yet to take. Past it, the slowest is closed. Default 32 MB. */
  maxQueuedBytes?: number;
}

/** A tenant's code, and options that replace the defaults. `type` is `'module'` unless given. */
export type TenantDescription = TenantLimits & (
  | ({ source: Source } & GreenThreadOptions)
  | ({ file: string | URL } & Omit<GreenThreadOptions, 'type'>)
  | ({ template: Template<any, any> } & TemplateStartOptions)
);

/** The options of a `GreenThread` are the defaults of every tenant. */
export interface TenantsOptions extends Omit<GreenThreadOptions, 'load'>, TenantLimits {
  /** Asked for each start, and only about ids that are safe in a path. Gives undefined for no such tenant. */
  load(id: string): HookResult<TenantDescription | null>;
  /** Past it, the least recently used idle tenant stops. Default 1,000. */
  maxRunning?: number;
  /** A tenant stops after this long with nothing in flight. Default 60,000. */
  idleMs?: number;
  /** For `load` and the tenant's top level together. Default 10,000. */
  startTimeoutMs?: number;
}

/** Over all the guests that a tenant has had. */
export interface TenantUsage {
  running: boolean;
  starts: number;
  requests: number;
  calls: number;
  failures: number;
  inFlight: number;
  cpuTimeMs: number;
  tasks: number;
  memoryBytes: number;
  peakMemoryBytes: number;
}

export interface TenantsEvents {
  /** A guest is ready. */
  start: [event: { id: string; thread: GreenThread }];
  /** A guest that was ready has exited. `usage` is that guest's alone. */
  stop: [event: { id: string; reason: 'idle' | 'capacity' | 'reload' | 'evict' | 'close' | 'exit'; error: any; usage: Usage }];
  /** `status` is undefined for an error outside any request or call. */
  failure: [event: { id: string | undefined; error: any; status: number | undefined }];
  /** A request has ended, however it did. */
  request: [event: { id: string | undefined; status: number; cpuTimeMs: number; wallTimeMs: number }];
}

/** Starts guests on demand, and keeps them. */
export class Tenants extends EventEmitter<TenantsEvents> {
  constructor(options: TenantsOptions);

  /** A handler for a server's `'request'`. As middleware, it passes on what is for no tenant. */
  listener<Req = IncomingMessage>(
    pick: (req: Req) => HookResult<string | null>): (req: Req, res: ServerResponse | Http2ServerResponse, next?: () => void) => void;
  /** A handler for a server's `'upgrade'`, through which tenants accept WebSockets. No middleware runs before it. */
  upgrade(pick: (req: IncomingMessage) => HookResult<string | null>): (req: IncomingMessage, socket: Duplex, head: Buffer) => void;
  fetch(id: string, request: Request | URL | string, options?: Omit<CallOptions, 'transfer'>): Promise<Response>;
  /** Calls an export, or else a method of the default export, which gets `env` and `ctx` after its arguments. */
  call<Result = any>(id: string, name: string, args?: readonly unknown[], options?: CallOptions): Promise<Result>;

  /** Switches to new code once it is ready. If that fails, it rejects and the old stays. */
  reload(id: string): Promise<void>;
  /** Stops a tenant once its requests have ended, or after `timeoutMs`. Its next request starts it again. */
  evict(id: string, options?: { timeoutMs?: number }): Promise<void>;
  usage(id: string): TenantUsage | undefined;
  /** Refuses new requests, and stops every tenant once its own have ended, or after `timeoutMs` (default 5000). */
  close(options?: { timeoutMs?: number }): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

// ---- Isolation

/** A V8 isolate group. */
export class IsolateGroup {
  #private;
  /** Where this is false, the constructor throws. */
  static readonly supported: boolean;
  constructor();
}

/** One isolate for many guests, each with a context of its own. Memory limits are the isolate's. */
export class SharedIsolate {
  #private;
  constructor(options?: Pick<GreenThreadOptions, 'resourceLimits'>);
}

/** One helper process for many guests, each with an isolate of its own. */
export class SharedProcess {
  #private;
  constructor(options?: Pick<GreenThreadOptions, 'resourceLimits'>);
}

// ---- Channels

export type Taken<T> = { done: false; value: T } | { done: true; value: undefined };

/** A bounded many-to-many queue of cloned values. */
export class Channel<T = any> implements AsyncIterable<T> {
  #private;
  /** With the default capacity, 0, each put waits for a take. */
  constructor(capacity?: number);
  put(value: T, options?: { signal?: AbortSignal; transfer?: readonly Transferable[] }): Promise<void>;
  take(options?: { signal?: AbortSignal }): Promise<Taken<T>>;
  close(): void;
  [Symbol.asyncIterator](): AsyncIterableIterator<T>;
}

/** A channel to take from, or a channel and a value to put. */
export type SelectCase = Channel | readonly [Channel, unknown];

export type Selected<Case> =
  Case extends Channel<infer T> ? { channel: Case } & Taken<T>
    : Case extends readonly [infer Target, unknown] ? { channel: Target; done: boolean; value: undefined }
      : never;

/** Completes exactly one of the operations. */
export function select<const Cases extends readonly SelectCase[]>(
  cases: Cases, options?: { signal?: AbortSignal }): Promise<Selected<Cases[number]>>;

// ---- The whole process

export interface Stats {
  slots: number;
  busySlots: number;
  carriers: number;
  /** A parked guest is asleep in a task: preempted, or waiting for the host. */
  guests: { idle: number; ready: number; running: number; parked: number; stopping: number };
  isolates: number;
  warmIsolates: number;
  abandonedIsolates: number;
  abandonedBytes: number;
  /** Guests in helper processes for want of room here. `guests` and the counts of isolates include them. */
  spilledGuests: number;
  /** What new isolates in this process start from. While it is `'pending'`, that is Node's snapshot. */
  snapshot: 'small' | 'pending' | 'node';
}

export function stats(): Stats;

/** Stops every guest of this host. */
export function terminateAll(): Promise<void>;

/** Keeps `size` isolates (0 to 1024) ready for guests with these memory limits. Resolves once they are. */
export function setWarmPoolSize(
  size: number,
  options?: Pick<GreenThreadOptions, 'resourceLimits' | 'isolateGroup'> & { isolation?: 'isolate' | 'process' },
): Promise<void>;

export interface UnresponsiveTimeouts {
  /** How long a guest may take to stop before it is abandoned. Default 1000. */
  gracePeriodMs?: number;
  /** Aborts the process if a guest's thread has not stopped by then. Default `Infinity`. */
  abortTimeoutMs?: number;
}

export function setUnresponsiveTimeouts(timeouts?: UnresponsiveTimeouts): void;

export interface StallPolicy {
  /** How long work may wait while no slot comes free. */
  timeoutMs: number;
  /** Threads to add before any guest is reported. Default 0. */
  extraThreads?: number;
  /** For a report that nobody acts on. Default `'terminate'`. */
  fallbackAction?: 'terminate' | 'none';
  /** Gets the reports of guests that have no `'stall'` listener. */
  onstall?(event: StallEvent): void;
}

/**
 * A policy bounds the threads that long tasks keep to 128, and says what happens when all are taken.
 * With no argument, turns the policy off, as it is at first: every guest may then keep a thread.
 */
export function setStallPolicy(policy?: StallPolicy): void;

/**
 * What all guests may hold together, those in helpers too. Past it the largest ends with `ERR_GREEN_THREAD_OUT_OF_MEMORY`.
 * By default it is three quarters of the machine's or the cgroup's memory; `Infinity` or 0 sets no limit.
 */
export function setTotalMemoryLimit(mb: number): void;

// Without this, the helper types above would be exported too.
export {};

// ---- Debugging

/** As a connected `Session` of `node:inspector/promises`. */
export type InspectorSession = Omit<Session, 'connectToMainThread'> & Disposable;

export interface InspectorServer extends AsyncDisposable {
  /** `http://127.0.0.1:port`. Its `/json/list` names the guests. */
  readonly url: string;
  /** Disconnects its debuggers, which resumes their guests. */
  close(): Promise<void>;
}

/** Serves this host's guests that have the option `inspect` to Chrome DevTools and VS Code. By default on any free port. */
export function openInspector(options?: { port?: number }): Promise<InspectorServer>;
