// The protocol table (protocol_table.h) as enums, and the one check of a frame
// against it.
#ifndef GT_CORE_MESSAGE_PROTOCOL_H_
#define GT_CORE_MESSAGE_PROTOCOL_H_

#include "core/message/protocol_table.h"
#include "core/util/base.h"

typedef struct gt_frame gt_frame;

#define GT_ROW(name, number, ...) GT_FRAME_##name = (number),
typedef enum { GT_FRAME_KINDS(GT_ROW) GT_FRAME_KIND_COUNT } gt_frame_kind;
#undef GT_ROW

#define GT_ROW(name, number) GT_FLAG_##name = (number),
enum { GT_FRAME_FLAGS(GT_ROW) };
#undef GT_ROW

#define GT_ROW(name, number) GT_##name = (number),
typedef enum { GT_STATUSES(GT_ROW) } gt_status;
#undef GT_ROW

#define GT_ROW(name, number) GT_STOP_##name = (number),
typedef enum {
  GT_STOP_NONE,
  GT_STOP_REASONS(GT_ROW) GT_STOP_REASON_COUNT
} gt_stop_reason;
#undef GT_ROW

#define GT_ROW(name, number) GT_LOSS_##name = (number),
typedef enum { GT_LOSS_NONE, GT_LOSSES(GT_ROW) } gt_loss;
#undef GT_ROW

#define GT_ROW(name, number) GT_HOLD_##name = (number),
typedef enum { GT_MAIL_HOLDS(GT_ROW) } gt_mail_hold;
#undef GT_ROW

#define GT_ROW(name, number) GT_TIMER_##name = (number),
typedef enum { GT_TIMER_KINDS(GT_ROW) } gt_timer_kind;
#undef GT_ROW

#define GT_ROW(name, number) GT_PORT_##name = (number),
typedef enum { GT_PORT_MODES(GT_ROW) } gt_port_mode;
#undef GT_ROW

#define GT_ROW(name, number) GT_WAIT_##name = (number),
typedef enum { GT_WAIT_RESULTS(GT_ROW) } gt_wait_result;
#undef GT_ROW

#define GT_ROW(name, number) GT_GUEST_SERVICE_##name = (number),
enum { GT_GUEST_SERVICES(GT_ROW) };
#undef GT_ROW

#define GT_ROW(name, number) GT_PROBE_##name = (number),
enum { GT_PROBE_SERVICES(GT_ROW) };
#undef GT_ROW

#define GT_ROW(name, number) GT_INSPECT_##name = (number),
typedef enum { GT_INSPECT_MODES(GT_ROW) } gt_inspect_mode;
#undef GT_ROW

#define GT_ROW(name, number) GT_SNAPSHOT_##name = (number),
enum { GT_SNAPSHOT_OPTIONS(GT_ROW) };
#undef GT_ROW

#define GT_ROW(name, number) GT_ROLE_##name = (number),
typedef enum { GT_TEMPLATE_ROLES(GT_ROW) } gt_template_role;
#undef GT_ROW

#define GT_ROW(name, number) GT_STEP_##name = (number),
typedef enum { GT_PRELUDE_STEPS(GT_ROW) } gt_prelude_step;
#undef GT_ROW

#define GT_ROW(name, number) GT_OUTCOME_##name = (number),
typedef enum { GT_PRELUDE_OUTCOMES(GT_ROW) } gt_prelude_outcome;
#undef GT_ROW

#define GT_ROW(name, number) GT_PLACE_##name = (number),
enum { GT_PLACES(GT_ROW) };
#undef GT_ROW

#define GT_ROW(name, number) GT_WIRE_##name = (number),
typedef enum { GT_WIRE_OPS(GT_ROW) GT_WIRE_OP_COUNT } gt_wire_op;
#undef GT_ROW

typedef enum {
  GT_FROM_HOST,
  GT_FROM_GUEST,
  GT_FROM_HELPER,
  GT_SENDER_COUNT,
} gt_sender;

enum {
  GT_FIELD_ID = 1 << 0,
  GT_FIELD_TARGET = 1 << 1,
  GT_FIELD_DETAIL = 1 << 2,
  GT_FIELD_VALUE = 1 << 3,  // Bytes or attachments.
};

// In a rule, beside the flags: the sender may send the kind at all.
enum { GT_MAY_SEND = 1 << 30 };

typedef struct {
  uint32_t fields;
  uint32_t flags[GT_SENDER_COUNT];
} gt_frame_rule;

extern const gt_frame_rule gt_frame_rules[GT_FRAME_KIND_COUNT];

// Whether the table lets `sender` send a frame of this kind, with these flags
// and fields. Every frame that the core did not make passes through here before
// anything else reads it: in gt_link_send(), gt_task_send() or
// gt_remote_handle().
bool gt_protocol_allows(gt_sender sender, const gt_frame* frame);

// Whether the frame is for its sender's endpoint, and not for the other side.
bool gt_frame_is_request(const gt_frame* frame);
// Whether it is the error that ends its guest.
bool gt_frame_is_last_words(const gt_frame* frame);
// With a result, or because its guest has stopped the call.
bool gt_frame_ends_call(const gt_frame* frame);

#endif  // GT_CORE_MESSAGE_PROTOCOL_H_
