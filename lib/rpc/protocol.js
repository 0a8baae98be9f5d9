'use strict';
// The numbers that both sides agree on. Each that follows a GT_ comment is copied from
// src/core/message/protocol_table.h, which says what it means. Change it there, and run `npm run format`.

const Kind = /* GT_FRAME_KINDS */ {
  MESSAGE: 0,
  CALL: 1,
  RESULT: 2,
  RELEASE: 3,
  ABORT: 4,
  START: 5,
  CLOSE: 6,
  CANCEL: 7,
  CONSOLE: 8,
  UNCAUGHT: 9,
  CANCELLED: 10,
  STOPPED: 11,
  EXIT: 12,
  STALL: 13,
  WORK_LEFT: 14,
  WORK_LOST: 15,
  BACKLOG: 16,
  TIMER: 17,
  IDLE: 18,
  POOL_READY: 19,
  HANDLE_DROP: 20,
  PORT_PAIR: 21,
  PORT_START: 22,
  PORT_POST: 23,
  PORT_UNREAD: 24,
  TOPIC_NEW: 25,
  TOPIC_JOIN: 26,
  CHANNEL_NEW: 27,
  CHANNEL_CLOSE: 28,
  CHANNEL_PUT: 29,
  CHANNEL_TAKE: 30,
  CHANNEL_WITHDRAW: 31,
  PORT_NOTIFICATION: 32,
  PORT_MESSAGE: 33,
  PORT_CLOSED: 34,
  CHANNEL_DONE: 35,
  ECHO: 36,
  PRELUDE_STEP: 37,
  PRELUDE_OVER: 38,
  PROBE: 39,
  PROBE_CHUNK: 40,
  PROBE_READ: 41,
  PAUSED: 42,
};
const Flag = /* GT_FRAME_FLAGS */ {
  REJECTED: 1 << 0,
  SYNC: 1 << 1,
  FORCED: 1 << 2,
  CANCELLED: 1 << 3,
  MORE: 1 << 4,
  CLOSED: 1 << 5,
  ABANDONED: 1 << 6,
  TEXT: 1 << 7,
  HAS_REFS: 1 << 8,
  UNREADABLE: 1 << 9,
  UNBOUNDED: 1 << 10,
  ANSWERED: 1 << 11,
  ITERATES: 1 << 12,
  IF_CLOSED: 1 << 13,
  BACKGROUND: 1 << 14,
  METERED: 1 << 15,
  HAS_NOTES: 1 << 20,
};
const Status = /* GT_STATUSES */ {
  OK: 0,
  NO_MEMORY: 1,
  QUEUE_FULL: 2,
  CAPACITY: 3,
  CLOSED: 4,
  BAD_FRAME: 5,
  TOO_MANY: 6,
  SHARED_MEMORY: 7,
  CLOSING: 8,
  EXPANDS: 9,
  COSTLY: 10,
  TEMPLATE_CLOSED: 11,
};
const Reason = /* GT_STOP_REASONS */ {
  CLOSED: 1,
  TERMINATED: 2,
  UNCAUGHT: 3,
  CPU_LIMIT: 4,
  TASK_CPU_LIMIT: 5,
  OUT_OF_MEMORY: 6,
  STALLED: 7,
  CRASHED: 8,
  CANCELLED: 9,
  INTERRUPTED: 10,
  TIMEOUT: 11,
  ORPHANED: 12,
  CAPACITY: 13,
  TOTAL_MEMORY: 14,
  NOT_STARTED: 15,
};
const Place = /* GT_PLACES */ { NAMED_CALL: 64, EXPORTS: 65 };
const GuestService = /* GT_GUEST_SERVICES */ {
  CALL_EXPORT: 0,
  FETCH: 1,
  ABORT_FETCH: 2,
  TABLE_SIZES: 3,
  EXPORTS: 4,
  EVALUATE: 5,
  RUN_BODY: 6,
  HAS_HANDLERS: 7,
  CALL_HANDLER: 8,
};
const MailHold = /* GT_MAIL_HOLDS */ { NOTHING: 0, MESSAGES: 1, ALL_BUT_ANSWERS: 2 };
const TimerKind = /* GT_TIMER_KINDS */ { ONCE: 0, REPEATING: 1, BACKGROUND: 2 };
const PortMode = /* GT_PORT_MODES */ { PAUSED: 0, STARTED: 1, DRAINING: 2 };
const Loss = /* GT_LOSSES */ { DORMANT: 1, FINAL: 2, MICROTASKS: 3 };

/** What a reference's description starts with. */
const RefType = {
  FUNCTION: 0, TARGET: 1, HOME: 2, SIGNAL: 3, PORT: 4, CHANNEL: 5, TOPIC: 6, DOM_EXCEPTION: 7, NOTHING: 8, STREAM: 9, REQUEST: 10, RESPONSE: 11,
  PROMISE: 12, COPY: 13, WRITABLE: 14,
};

/** What lib/rpc/notes.js may say of an object, besides its fields. */
const Note = { BUFFER: 0, MAYBE_BUFFER: 1, AGGREGATE: 2, STACK: 3, PROPERTIES: 4, ITERATOR: 5, ITERABLE: 6 };

const HostService = { RESOLVE: 0, LOAD: 1, RESPOND: 2, FILE: 3, FETCH: 4, PULL_BODY: 5, SOCKET_SEND: 6, SOCKET_CLOSE: 7 };

/** What a guest sends with HostService.RESPOND. lib/host/calls/exchanges.js describes each. */
const Part = { HEAD: 0, CHUNKS: 1, END: 2, WHOLE: 3, FAILURE: 4, UPGRADE: 5 };

const Limit = {
  /** A stub weighs 1, and 1 more for each method. */
  REFERENCE_WEIGHT: 1 << 19,
  METHODS: 1024,
  /** How many functions that stay home a stub knows by name. Each weighs 1. */
  WITHHELD_NAMES: 32,
  /** With deep stubs: the functions, promises and iterables in a call's arguments or result, and the properties of a value's functions. */
  STUBS_IN_VALUE: 10000,
  PROPERTIES_IN_VALUE: 100000,
  /** Of a method, or of a property of an error or in a console call. V8 is slow to tell much longer ones apart. */
  NAME_LENGTH: 10000,
  SIGNALS: /* GT_MAX_SIGNALS */ 131072,
  /** From a guest to its host, at once. */
  CALLS: 65536,
  SELECT_CASES: /* GT_MAX_SELECT_CASES */ 256,
  MODULES: 50000,
  MODULE_BATCH: 256,
  URL_LENGTH: 65536,
  /** How much of its arguments one console call shows: in all, of one object, and how deep. */
  CONSOLE_VALUES: 100000,
  CONSOLE_ITEMS: 10000,
  CONSOLE_DEPTH: 64,
  /** A body's larger chunks cross in pieces. */
  CHUNK_BYTES: 65536,
  /** How far a stream's sender reads ahead. The last chunk may pass the size. */
  WINDOW_CHUNKS: 1024,
  WINDOW_BYTES: 262144,
  /** Of a request or response from a guest. */
  HEADERS: 1024,
  HEAD_LENGTH: 131072,
};

/** A main module's export of this name stands for all its exports. */
const COMPUTED_EXPORTS = 'green-threads:exports';

/** The invocation under which a guest's main source runs. */
const TOP_LEVEL = /* GT_TOP_LEVEL */ 0x1fffffffffffff;

module.exports = { COMPUTED_EXPORTS, TOP_LEVEL, Kind, Flag, Note, Part, Place, Status, Reason, RefType, GuestService, HostService, Limit, Loss, MailHold, PortMode, TimerKind };
