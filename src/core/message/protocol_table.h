// The numbers of the protocol, which C, C++ and JavaScript share. A row is
// X(name, number, ...). protocol.h makes enums of the rows, and protocol.c the
// rules for frames. After a change, `npm run format` copies the numbers into
// the JavaScript, so each must be an expression of both languages.
#ifndef GT_CORE_MESSAGE_PROTOCOL_TABLE_H_
#define GT_CORE_MESSAGE_PROTOCOL_TABLE_H_

// clang-format off

// X(name, number, fields, host, guest, helper)
//
// `fields` are those that a sender may fill in. Any frame may name an
// invocation. The last three columns say whether that sender may send the kind,
// and with which flags: the host's JavaScript, a guest's JavaScript, and the
// core of a helper process. A helper may also send all that its guests may.
// HAS_REFS goes with any value.
#define GT_FRAME_KINDS(X)                                                      \
  GT_PEER_KINDS(X) GT_NOTICE_KINDS(X) GT_REQUEST_KINDS(X) GT_ANSWER_KINDS(X)   \
  GT_PRELUDE_KINDS(X) GT_PROBE_KINDS(X)

// Between a host and its guest.
#define GT_PEER_KINDS(X)                                                       \
  X(MESSAGE, 0, VALUE, MAY(0), MAY(0), NO)                                     \
  /* target: an export, or 0 for a service. detail: a method, counted from */  \
  /* 1, or the service. */                                                     \
  X(CALL, 1, ID | TARGET | DETAIL | VALUE,                                     \
    MAY(SYNC | FORCED | BACKGROUND | METERED), MAY(SYNC), NO)                  \
  /* In this and CANCELLED, a host finds a metered call's CPU time in target. */\
  X(RESULT, 2, ID | VALUE,                                                     \
    MAY(SYNC | FORCED | REJECTED | CANCELLED), MAY(SYNC | FORCED | REJECTED),  \
    NO)                                                                        \
  /* target: an export, or with CANCELLED a signal. detail: how many times */  \
  /* it was received. With no target, a host asks its guest to collect. */     \
  X(RELEASE, 3, TARGET | DETAIL, MAY(FORCED), MAY(FORCED | CANCELLED), NO)     \
  /* target: a signal. */                                                      \
  X(ABORT, 4, TARGET | VALUE,                                                  \
    MAY(FORCED | CANCELLED), MAY(FORCED | CANCELLED), NO)                      \
  X(START, 5, VALUE, MAY(UNBOUNDED), NO, NO)                                   \
  /* target: the timeout in ms. The link puts the time in detail. */           \
  X(CLOSE, 6, TARGET, MAY(FORCED), NO, NO)                                     \
  /* id: a call. A deadline puts its stop reason in detail. */                 \
  X(CANCEL, 7, ID, MAY(FORCED), NO, NO)                                        \
  /* detail: a method. On arrival, id says how many were dropped. */           \
  X(CONSOLE, 8, DETAIL | VALUE, NO, MAY(0), NO)                                \
  /* With MORE, the guest lives on. */                                         \
  X(UNCAUGHT, 9, VALUE, NO, MAY(FORCED | MORE), NO)

// From the core, to a host or a guest.
#define GT_NOTICE_KINDS(X)                                                     \
  /* id: a call. detail: a stop reason. value: the guest's stack. */           \
  X(CANCELLED, 10, ID | DETAIL | VALUE, NO, NO, MAY(SYNC | ANSWERED | TEXT))   \
  /* id: as for CONSOLE. detail and value: as for CANCELLED. */                \
  X(STOPPED, 11, ID | DETAIL | VALUE, NO, NO, NO)                              \
  /* detail: a stop reason. */                                                 \
  X(EXIT, 12, DETAIL, NO, NO, NO)                                              \
  /* detail: microseconds. */                                                  \
  X(STALL, 13, DETAIL, NO, NO, NO)                                             \
  /* id: a call. detail: 1 while it has work, then 0. */                       \
  X(WORK_LEFT, 14, ID | DETAIL, NO, NO, MAY(FORCED))                           \
  /* detail: a loss. */                                                        \
  X(WORK_LOST, 15, DETAIL, NO, NO, NO)                                         \
  /* detail: 1 if the guest must sleep, 0 if it may go on. */                  \
  X(BACKLOG, 16, DETAIL, NO, NO, NO)                                           \
  X(TIMER, 17, ID, NO, NO, NO)                                                 \
  X(IDLE, 18, 0, NO, NO, NO)                                                   \
  /* detail: a status. */                                                      \
  X(POOL_READY, 19, ID | DETAIL, NO, NO, NO)

// To the sender's own endpoint. target is a handle.
#define GT_REQUEST_KINDS(X)                                                    \
  X(HANDLE_DROP, 20, TARGET, MAY(0), MAY(0), NO)                               \
  /* id and target: the two new handles. */                                    \
  X(PORT_PAIR, 21, ID | TARGET, MAY(0), MAY(0), NO)                            \
  /* detail: a port mode. */                                                   \
  X(PORT_START, 22, TARGET | DETAIL, MAY(0), MAY(0), NO)                       \
  X(PORT_POST, 23, TARGET | VALUE, MAY(UNBOUNDED | REJECTED), MAY(0), NO)      \
  /* Puts a message back at the front of the port that it was read from. */    \
  X(PORT_UNREAD, 24, TARGET | VALUE, MAY(UNBOUNDED | REJECTED), NO, NO)        \
  /* In these three, id is the new handle. A channel's detail is capacity. */  \
  X(TOPIC_NEW, 25, ID, MAY(0), NO, NO)                                         \
  X(TOPIC_JOIN, 26, ID | TARGET, MAY(0), MAY(0), NO)                           \
  X(CHANNEL_NEW, 27, ID | DETAIL, MAY(0), MAY(0), NO)                          \
  X(CHANNEL_CLOSE, 28, TARGET, MAY(0), MAY(0), NO)                             \
  /* In these three, id names the wait. */                                     \
  X(CHANNEL_PUT, 29, ID | TARGET | VALUE, MAY(MORE), MAY(MORE), NO)            \
  X(CHANNEL_TAKE, 30, ID | TARGET,                                             \
    MAY(MORE | ITERATES), MAY(MORE | ITERATES), MAY(IF_CLOSED))                \
  X(CHANNEL_WITHDRAW, 31, ID, MAY(0), MAY(0), NO)

// What comes back from an endpoint, or from the engine.
#define GT_ANSWER_KINDS(X)                                                     \
  /* target: a port that has a message. detail: when that was posted. */       \
  X(PORT_NOTIFICATION, 32, TARGET | DETAIL, NO, NO, NO)                        \
  /* target: the port. detail: the message's size. */                          \
  X(PORT_MESSAGE, 33, TARGET | DETAIL | VALUE, NO, NO, NO)                     \
  X(PORT_CLOSED, 34, TARGET, NO, NO, NO)                                       \
  /* id: the wait. detail: the case that completed. */                         \
  X(CHANNEL_DONE, 35, ID | DETAIL | VALUE, NO, NO, NO)                         \
  /* For structuredClone(). It never leaves its guest. */                      \
  X(ECHO, 36, VALUE, NO, NO, NO)

// From the core, about a template's guest: guest/prelude.h.
#define GT_PRELUDE_KINDS(X)                                                    \
  /* To the guest. id: a step. */                                              \
  X(PRELUDE_STEP, 37, ID, NO, NO, NO)                                          \
  /* id: the size of its image. target: the template. detail: an outcome. */   \
  X(PRELUDE_OVER, 38, ID | TARGET | DETAIL, NO, NO, MAY(0))

// Between a host and its guest's isolate: guest/probe.h. id is a stream.
#define GT_PROBE_KINDS(X)                                                      \
  /* detail: a probe service. target: its argument. */                         \
  X(PROBE, 39, ID | TARGET | DETAIL | VALUE, MAY(FORCED | TEXT), NO, NO)       \
  /* detail: with REJECTED, a status. The link puts its cost in target. */     \
  X(PROBE_CHUNK, 40, ID | DETAIL | VALUE, NO, NO, MAY(TEXT | MORE | REJECTED)) \
  /* target: the cost of the chunk. CANCELLED drops the rest. */               \
  X(PROBE_READ, 41, ID | TARGET, MAY(FORCED | CANCELLED), NO, NO)              \
  /* For the link alone. detail: whether a debugger holds the guest. */        \
  X(PAUSED, 42, DETAIL, NO, NO, MAY(0))

#define GT_FRAME_FLAGS(X)                                                      \
  X(REJECTED, 1 << 0)    /* The value is a thrown one. */                      \
  X(SYNC, 1 << 1)        /* The caller's thread waits for the result. */       \
  X(FORCED, 1 << 2)      /* May pass the quota, if it is small. */             \
  X(CANCELLED, 1 << 3)   /* The receiver only forgets what the frame names. */ \
  X(MORE, 1 << 4)        /* Another case, tick or error may follow. */         \
  X(CLOSED, 1 << 5)      /* The channel is closed. */                          \
  X(ABANDONED, 1 << 6)   /* The guest's isolate could not be stopped. */       \
  X(TEXT, 1 << 7)        /* The bytes are UTF-8, and are not weighed. */       \
  X(HAS_REFS, 1 << 8)    /* The packer writes references though it met none. */\
  X(UNREADABLE, 1 << 9)  /* The value is the error met in decoding. */         \
  X(UNBOUNDED, 1 << 10)  /* May pass the quota at any size. */                 \
  X(ANSWERED, 1 << 11)   /* The cancelled call had given its result. */        \
  X(ITERATES, 1 << 12)   /* The take is a step of `for await`. */              \
  X(IF_CLOSED, 1 << 13)  /* Take only if nobody can add to the channel. */     \
  X(BACKGROUND, 1 << 14) /* A call that close() does not wait for. */          \
  X(METERED, 1 << 15)    /* The host wants the call's CPU time. */             \
  X(HAS_NOTES, 1 << 20)  /* The packer clears it. See lib/rpc/notes.js. */

// Why an operation failed. lib/rpc/errors.js turns each into a coded error.
#define GT_STATUSES(X)                                                         \
  X(OK, 0)                                                                     \
  X(NO_MEMORY, 1)                                                              \
  X(QUEUE_FULL, 2)                                                             \
  X(CAPACITY, 3)                                                               \
  X(CLOSED, 4)                                                                 \
  X(BAD_FRAME, 5)                                                              \
  X(TOO_MANY, 6)                                                               \
  X(SHARED_MEMORY, 7)                                                          \
  X(CLOSING, 8) /* A guest that is closing may take no more from a channel. */ \
  X(EXPANDS, 9) /* The value repeats its parts too often: clone_weight.h. */   \
  X(COSTLY, 10) /* The value would take too long to read: reading_time.h. */   \
  X(TEMPLATE_CLOSED, 11)

// Why a guest or an invocation was stopped. 0 says that it was not.
#define GT_STOP_REASONS(X)                                                     \
  X(CLOSED, 1)                                                                 \
  X(TERMINATED, 2)                                                             \
  X(UNCAUGHT, 3)                                                               \
  X(CPU_LIMIT, 4)                                                              \
  X(TASK_CPU_LIMIT, 5)                                                         \
  X(OUT_OF_MEMORY, 6)                                                          \
  X(STALLED, 7)                                                                \
  X(CRASHED, 8)                                                                \
  X(CANCELLED, 9)                                                              \
  X(INTERRUPTED, 10)                                                           \
  X(TIMEOUT, 11)                                                               \
  X(ORPHANED, 12) /* The call awaits a promise that nothing can settle. */     \
  X(CAPACITY, 13) /* The guest's helper had no room for it. */                 \
  X(TOTAL_MEMORY, 14) \
  X(NOT_STARTED, 15) /* Its helper never came up. The text says why. */

// What a cancellation did to the promises that its call would have settled.
#define GT_LOSSES(X)                                                           \
  X(DORMANT, 1) /* A dormant timer may yet settle them. */                     \
  X(FINAL, 2)                                                                  \
  X(MICROTASKS, 3) /* Follows a FINAL one, if calls were open. */

// Which of a guest's frames are held back while its main module starts.
#define GT_MAIL_HOLDS(X)                                                       \
  X(NOTHING, 0)                                                                \
  X(MESSAGES, 1)                                                               \
  X(ALL_BUT_ANSWERS, 2) /* Timers count as answers. */

#define GT_TIMER_KINDS(X)                                                      \
  X(ONCE, 0)                                                                   \
  X(REPEATING, 1)                                                              \
  X(BACKGROUND, 2) /* Once, and close() does not wait for it. */

#define GT_PORT_MODES(X)                                                       \
  X(PAUSED, 0)                                                                 \
  X(STARTED, 1)                                                                \
  X(DRAINING, 2) /* The port reports that it has closed once it is empty. */

// How a host's wait in a synchronous call ended.
#define GT_WAIT_RESULTS(X)                                                     \
  X(SERVED, 0)                                                                 \
  X(TIMED_OUT, 1)                                                              \
  X(EXITED, 2)                                                                 \
  X(STUCK, 3)                                                                  \
  X(PAUSED, 4)

// What each value starts with in the flat form (src/engine/flat.h).
#define GT_FLAT_TAGS(X)                                                        \
  X(UNDEFINED, 0)                                                              \
  X(NULL, 1)                                                                   \
  X(TRUE, 2)                                                                   \
  X(FALSE, 3)                                                                  \
  X(NUMBER, 4)                                                                 \
  X(TEXT, 5)                                                                   \
  X(LIST, 6)                                                                   \
  X(RECORD, 7)

// What a call to a guest asks for, if it has no target.
#define GT_GUEST_SERVICES(X)                                                   \
  X(CALL_EXPORT, 0)                                                            \
  X(FETCH, 1)                                                                  \
  X(ABORT_FETCH, 2)                                                            \
  X(TABLE_SIZES, 3)                                                            \
  X(EXPORTS, 4)                                                                \
  X(EVALUATE, 5)                                                               \
  X(RUN_BODY, 6)     /* evaluate() with bindings. */                           \
  X(HAS_HANDLERS, 7) /* Whether there is a default export, once loaded. */     \
  X(CALL_HANDLER, 8) /* As CALL_EXPORT, or a method of that export. */

// What a probe asks for. All but INSPECT are quiet.
#define GT_PROBE_SERVICES(X)                                                   \
  X(INSPECT, 0) /* Its argument is 1 if it runs code that is to be metered. */ \
  X(HEAP_STATISTICS, 1)                                                        \
  X(HEAP_SNAPSHOT, 2) /* Its argument holds snapshot options. */               \
  X(START_PROFILE, 3)                                                          \
  X(STOP_PROFILE, 4)  /* On the stream that started it. */

#define GT_SNAPSHOT_OPTIONS(X)                                                 \
  X(INTERNALS, 1 << 0)                                                         \
  X(NUMBERS, 1 << 1)

// The option `inspect`.
#define GT_INSPECT_MODES(X)                                                    \
  X(OFF, 0)                                                                    \
  X(ON, 1)                                                                     \
  X(WAIT, 2)

// What a template's guest is for: guest/template.h.
#define GT_TEMPLATE_ROLES(X)                                                   \
  X(RUN, 0)                                                                    \
  X(WARM, 1) /* As RUN, and the host hears when it is ready. */                \
  X(RECORD, 2)                                                                 \
  X(SAVE, 3)                                                                   \
  X(TRY, 4)

// lib/guest/saving.js has a function for each.
#define GT_PRELUDE_STEPS(X)                                                    \
  X(WATCH, 0)                                                                  \
  X(TIDY, 1) /* The last that may run the source's code. */                    \
  X(SEAL, 2)                                                                   \
  X(RESUME, 3)

#define GT_PRELUDE_OUTCOMES(X)                                                 \
  X(IDLE, 0)                                                                   \
  X(RESTORED, 1)                                                               \
  X(WANTS_IMAGE, 2) /* It replayed, where an image could be made. */           \
  X(TIMERS, 3) /* These three: why the source is not idle. */                  \
  X(PORTS, 4)                                                                  \
  X(STUCK, 5)

// Where a value is going, if its frame's kind does not say it all. These are
// above all kinds.
#define GT_PLACES(X)                                                           \
  X(NAMED_CALL, 64) /* The first argument is the export's name. */             \
  X(EXPORTS, 65)

// The messages on a helper's socket. process/wire.h has their fields.
#define GT_WIRE_OPS(X)                                                         \
  /* Either way. */                                                            \
  X(FRAME, 0)   /* A frame that needs no answer. */                            \
  /* From the host. */                                                         \
  X(SPAWN, 1)                                                                  \
  X(STOP, 2)                                                                   \
  X(ANSWER, 3)  /* To a REQUEST or a FETCH. */                                 \
  X(QUERY, 4)   /* Asks for a REPORT. */                                       \
  X(COLLECT, 5) /* Asks for a full collection. */                              \
  /* From the helper. */                                                       \
  X(READY, 6)                                                                  \
  X(REQUEST, 7) /* A frame whose sender waits for its status. */               \
  X(FETCH, 8)   /* Trades a ticket for the frame that the host kept. */        \
  X(REPORT, 9)                                                                 \
  X(EXITED, 10)                                                                \
  X(MEMORY, 11) /* The guest's size has changed. */                            \
  /* From the host, for the whole helper. Its frame holds a gt_region. */      \
  X(REGION, 12)                                                                \
  /* From the host to a spill helper: spill.h. */                              \
  X(SETTINGS, 13) /* For the whole helper. */                                  \
  X(POSTPONE, 14) /* Spares the guest from the stall policy for a time. */     \
  /* From a spill helper. */                                                   \
  X(STALL, 15)                                                                 \
  /* These two name no guest. */                                               \
  X(FOOTPRINT, 16) /* A spill helper's question, and the host's answer. */     \
  X(STATUS, 17) /* From any helper. */                                         \
  /* From the host, for the whole helper: template_copies.h. */                \
  X(RECORD, 18) /* One frame of a template's recording. */                     \
  X(SEAL_TEMPLATE, 19)                                                         \
  X(CLOSE_TEMPLATE, 20)                                                        \
  X(CALL_CPU, 21) /* From the helper: what an open call has used. */

// clang-format on

// The invocation under which a guest's main source runs: 2^53 - 1.
#define GT_TOP_LEVEL 0x1fffffffffffff
#define GT_MAX_SELECT_CASES 256
// How many of a guest's exported functions the engine calls directly.
#define GT_MAX_DIRECT_FUNCTIONS 1024
// The most arguments of a call in the flat form, and fields of an object there.
#define GT_MAX_FLAT_ITEMS 8
#define GT_MAX_FLAT_FIELDS 16
// Of one guest, at once.
#define GT_MAX_PROBE_STREAMS 64
#define GT_MAX_SIGNALS 131072
#define GT_MAX_URL_LENGTH (2 * 1024 * 1024)

#endif  // GT_CORE_MESSAGE_PROTOCOL_TABLE_H_
