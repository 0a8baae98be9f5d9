// A process has one handler for traps, and V8 one for fatal errors. But it may
// have several installed copies of the addon, each with guests of its own. So
// whichever copy is told of a fault tells them all.
#ifndef GT_CORE_OS_FAULTS_H_
#define GT_CORE_OS_FAULTS_H_

#include "core/util/base.h"

typedef enum { GT_FAULT_TRAP, GT_FAULT_FATAL_ERROR, GT_FAULT_KINDS } gt_fault;

// Runs on the thread at fault, and returns if that is not its own copy's. A
// trap has no message.
typedef void (*gt_fault_handler)(const char* message);

// Once for each kind, before that kind can be reported.
void gt_faults_listen(gt_fault kind, gt_fault_handler handler);
// Safe in a signal handler.
void gt_faults_report(gt_fault kind, const char* message);

#endif  // GT_CORE_OS_FAULTS_H_
