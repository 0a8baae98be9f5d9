// What src/engine/natives.cc and src/engine/modules.cc give the runtime. There
// is no such file to load: boot.js answers `require('./native')` itself.

type Send = (
  kind: number, flags: number, id: number, target: number, detail: number, invocation: number,
  value?: unknown, outgoing?: object, buffers?: unknown[],
) => number;

export const Brand: new () => object;
/** Gives a Status. The invocation is always the running one. */
export const send: Send;
/** As send(), but the frame goes straight to this guest's own dispatch. */
export const echo: Send;
/** Sleeps until a synchronous call has a result, and dispatches it. Gives a Status. */
export function awaitResult(): number;
/** Gives the timer's id, or 0 if there are too many. */
export function startTimer(ms: number, kind: number): number;
export function clearTimer(id: number): void;
export function close(): void;
/** Ends the guest after an uncaught error. */
export function fail(): void;
/** Takes a MailHold. */
export function holdMail(hold: number): void;
/** Calls `listener` for each promise made from now on, with the promise that it waits for, if any. */
export function onPromiseMade(listener: (promise: object, parent: object | undefined) => void): void;
/** Whether a call from the host is neither answered nor cancelled. */
export function isOpen(invocation: number): boolean;
/** Tells the core that an open call may be waiting for the timers of a cancelled one. */
export function noteOldPromise(invocation: number): void;
/** Cancels an open call, unless it waits for a timer, the host or a channel. */
export function interruptIfIdle(invocation: number): void;
/** As gt_invocations_interrupt_idle() in src/core/guest/invocation.h. */
export function interruptDoubted(patienceMs: number, longestMs: number): boolean;
export function isCancelled(): boolean;
/** Keeps the stores. */
export function swapInvocation(id: number): number;
/** What follows the running code into its continuations, beside the invocation: src/engine/continuation.h. */
export function getStores(): any;
export function setStores(stores: unknown): void;
/** Has the engine run ticks.js before the microtasks. Gives whether it was going to already. */
export function wantTicks(): boolean;
/** For src/engine/direct_calls.h, as are the next two. Sets the object in which calls by name are looked up. */
export function serveExports(exports: object): void;
/** Sets the exported functions that the host calls as stubs, whose ids count up from `firstId`. */
export function serveFunctions(firstId: number, functions: unknown[]): void;
/** Has JavaScript send all results that are objects, since they may now hold streams, which are not branded. */
export function leaveObjectsToRuntime(): void;
/** Whether a plain object with `Symbol.asyncIterator` makes the engine have a value walked. */
export function mindIterables(minds: boolean): void;
export function runScript(source: string, filename: string, lineOffset?: number, columnOffset?: number): unknown;
/** Runs a file of the runtime's. Undefined if there is none of that name. */
export function runFile(name: string, exports: object, require: Function, module: object): true | undefined;
export function defineLazyGlobals(...names: string[]): void;
export function allowCodeGeneration(strings: boolean, wasm: boolean): void;
/** An empty one, to find its class by. */
export function newSharedBuffer(): SharedArrayBuffer;
/** Makes the object that web/services.js describes. */
export function web(): object;
/** Tells proxies, promises by state, weak collections and boxed values from other objects. */
export function peek(value: object): [kind: string, contents: unknown];
/** Does nothing unless the guest has the option `inspect`. `method` is one of the console's. */
export function showToDebuggers(method: string, args: unknown[]): void;
export function typeOf(value: object): string;
// For the guards. The first two throw a RangeError if there is no room.
/** Before a buffer grows by this much. */
export function makeRoom(bytes: number): void;
/** Charges for an object until it is collected. Buffers, Wasm memories and modules need no `cost`. */
export function hold(object: object, cost?: number): void;
export function instanceCost(module: unknown, importedMemories: number): number;
/** The resizable buffer, Wasm memory or Wasm module that a value is, or is a view of. */
export function offHeapOwner(value: unknown): object | undefined;
/** Gives its index, then each request's specifier and attributes. */
export function compileModule(source: string, url: string, record: object, lineOffset?: number, columnOffset?: number): any[];
/** Whether, if it imports anything, it must be given a top-level await. */
export function linkModule(index: number): boolean;
export function evaluateModule(index: number): [Promise<unknown>, any] | undefined;
/** One that waits at a top-level await counts as done. */
export function moduleProgress(index: number): 'waiting' | 'running' | 'done';
/** Throws what its evaluation threw, if anything. */
export function rethrowModuleError(index: number): void;
/** Joins the parts into a string whose text all isolates share. It is CommonJS if it has a head. An array is used up. */
export function shareSource(head: string, source: string | Uint8Array | Uint16Array, tail: string, url: string): string;
/** Runs a wrapped source, whose first line does not count. Undefined if it `mayBeModule`, and has a module's syntax. */
export function compileCommonJs(source: string, url: string, mayBeModule: boolean, lineOffset?: number, columnOffset?: number): Function | undefined;
// For lib/guest/node/. A range is cut to its view, and an encoding is one of node/support/encodings.js.
/** Undefined if the text is too long for a string. */
export function bytesToText(view: Uint8Array, start: number, end: number, encoding: number): string | undefined;
/** Gives the size that it wrote. */
export function textToBytes(view: Uint8Array, start: number, end: number, encoding: number, text: string): number;
export function utf8Size(text: string): number;
export function compareBytes(a: ArrayBufferView, aStart: number, aEnd: number, b: ArrayBufferView, bStart: number, bEnd: number): -1 | 0 | 1;
/** As gt_search() in src/web/search.h. */
export function findBytes(
  text: Uint8Array, start: number, end: number, word: Uint8Array, wordStart: number, wordEnd: number, from: number, backward: boolean,
): number;
/** What V8 knows a value to be, as util.types names it. Empty for an ordinary one. */
export function classOf(value: unknown): string;
// For saving.js.
/** Stops a guest that is to be saved, so that its template replays. In any other it does nothing. */
export function refuseToSave(reason: string): void;
/** Whether a template's top level is running, for the first time or again. */
export function isInPrelude(): boolean;
/** Defines a property that refuses for this reason when it is read. */
export function setTrap(owner: object, key: PropertyKey, reason: string): void;
export function isTrap(owner: object, key: PropertyKey): boolean;
/** Undefined for what is no regular expression. */
export function hasUnicodeSets(value: unknown): boolean | undefined;
/** What built-ins.js listed in a context that was not to be saved. */
export function finishedBuiltIns(): string | undefined;
/** Calls `visit` with each object that has a `stack`. */
export function visitStackHolders(visit: (holder: object) => void): void;
/** The last check: has the guest saved, or refuses. */
export function checkHeap(): void;
