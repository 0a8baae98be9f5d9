'use strict';
// The numbers that both sides and the core agree on. The first three tables
// mirror src/core/message/frame.h and src/core/util/base.h.

/** Each comment names the fields that the kind uses, besides its value. */
const Kind = {
  MESSAGE: 0,
  CALL: 1, // id; target: an export, or 0 for a service; detail: method from 1, or service
  RESULT: 2, // id
  RELEASE: 3, // target: an export; detail: how many times it was received
  ABORT: 4, // target: a signal
  START: 5,
  CLOSE: 6, // target: its timeout in ms
  CANCEL: 7, // id
  CONSOLE: 8, // detail: a method; on arrival, id: how many were dropped
  UNCAUGHT: 9,
  CANCELLED: 10, // id; detail: a Reason
  STOPPED: 11, // detail: a Reason; id: as for CONSOLE
  EXIT: 12, // detail: a Reason
  STALL: 13, // detail: microseconds
  WORK_LEFT: 14, // id; detail: 1 while the call has work, then 0
  WORK_LOST: 15, // detail: a Loss
  TIMER: 17, // id
  IDLE: 18,
  POOL_READY: 19, // id; detail: a Status
  HANDLE_DROP: 20, // target
  PORT_PAIR: 21, // id, target: the new handles
  PORT_START: 22, // target; detail: 0 to pause, 1 to start, 2 to close once it is empty
  PORT_POST: 23, // target
  PORT_UNREAD: 24, // target
  TOPIC_NEW: 25, // id: the new handle
  TOPIC_JOIN: 26, // id: the new handle; target: the topic
  CHANNEL_NEW: 27, // id: the new handle; detail: capacity
  CHANNEL_CLOSE: 28, // target
  CHANNEL_PUT: 29, // id: the wait; target
  CHANNEL_TAKE: 30, // id: the wait; target
  CHANNEL_WITHDRAW: 31, // id: the wait
  PORT_MESSAGE: 33, // target; detail: bytes
  PORT_CLOSED: 34, // target
  CHANNEL_DONE: 35, // id: the wait; detail: the case
  ECHO: 63, // never leaves a guest
};

const Flag = {
  REJECTED: 1 << 0,
  SYNC: 1 << 1,
  FORCED: 1 << 2,
  CANCELLED: 1 << 3,
  MORE: 1 << 4,
  CLOSED: 1 << 5,
  ABANDONED: 1 << 6,
  HAS_REFS: 1 << 8,
  UNREADABLE: 1 << 9,
  UNBOUNDED: 1 << 10,
  ANSWERED: 1 << 11,
  ITERATES: 1 << 12,
  BACKGROUND: 1 << 14,
  HAS_NOTES: 1 << 20,
};

const Status = { OK: 0, NO_MEMORY: 1, QUEUE_FULL: 2, CAPACITY: 3, CLOSED: 4, BAD_FRAME: 5, TOO_MANY: 6, SHARED_MEMORY: 7, CLOSING: 8, EXPANDS: 9 };

const Reason = {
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
};

/** What a reference's description starts with. */
const RefType = { FUNCTION: 0, TARGET: 1, HOME: 2, SIGNAL: 3, PORT: 4, CHANNEL: 5, TOPIC: 6, DOM_EXCEPTION: 7, NOTHING: 8, STREAM: 9, REQUEST: 10, RESPONSE: 11 };

/**
 * Where a value is going, if its frame's Kind does not say it all. The first argument of a named
 * call is the name. Mirrored in src/engine/packer.cc.
 */
const Place = { NAMED_CALL: 64, EXPORTS: 65 };

/** What lib/rpc/notes.js may say of an object, besides its fields. */
const Note = { BUFFER: 0, MAYBE_BUFFER: 1, AGGREGATE: 2 };

/** Mirrored in src/engine/direct_calls.cc. */
const GuestService = { CALL_EXPORT: 0, FETCH: 1, ABORT_FETCH: 2, TABLE_SIZES: 3, EXPORTS: 4, EVALUATE: 5 };
/** gt_mail_hold in src/core/guest/guest.h. */
const MailHold = { NOTHING: 0, MESSAGES: 1, ALL_BUT_ANSWERS: 2 };
/** gt_timer_kind in src/core/guest/timer.h. */
const TimerKind = { ONCE: 0, REPEATING: 1, BACKGROUND: 2 };
/** gt_loss in src/core/guest/guest.h. */
const Loss = { DORMANT: 1, FINAL: 2 };
const HostService = { RESOLVE: 0, LOAD: 1, RESPOND: 2 };

const Limit = {
  /** A stub weighs 1, and 1 more for each method. */
  REFERENCE_WEIGHT: 1 << 19,
  METHODS: 1024,
  SIGNALS: 131072,
  /** From a guest to its host, at once. */
  CALLS: 65536,
  SELECT_CASES: 256,
  MODULES: 50000,
  MODULE_BATCH: 256,
  URL_LENGTH: 65536,
  /** How much of its arguments one console call shows: in all, of one object, and how deep. */
  CONSOLE_VALUES: 100000,
  CONSOLE_ITEMS: 10000,
  CONSOLE_DEPTH: 64,
  /** A body's larger chunks cross in pieces. */
  CHUNK_BYTES: 65536,
  /** Of a request or response from a guest. */
  HEADERS: 1024,
  HEAD_LENGTH: 131072,
};

/** A main module's export of this name stands for all its exports. */
const COMPUTED_EXPORTS = 'green-threads:exports';

/** The invocation under which a guest's main source runs. */
const TOP_LEVEL = 2 ** 53 - 1;

module.exports = { COMPUTED_EXPORTS, TOP_LEVEL, Kind, Flag, Note, Place, Status, Reason, RefType, GuestService, HostService, Limit, Loss, MailHold, TimerKind };
