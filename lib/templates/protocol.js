'use strict';
// The numbers of src/core/message/protocol_table.h that only a template's host needs.

const Role = /* GT_TEMPLATE_ROLES */ { RUN: 0, WARM: 1, RECORD: 2, SAVE: 3, TRY: 4 };
const Outcome = /* GT_PRELUDE_OUTCOMES */ { IDLE: 0, RESTORED: 1, WANTS_IMAGE: 2, TIMERS: 3, PORTS: 4, STUCK: 5 };

module.exports = { Outcome, Role };
