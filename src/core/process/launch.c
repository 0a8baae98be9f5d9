#include "core/process/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/os/libraries.h"

enum { MAX_VARIABLES = 8 };

typedef struct {
  int binary;
  gt_launch_input input;
  char* environment[MAX_VARIABLES + 1];  // These point past the struct.
} kit;

static _Atomic(kit*) prepared;

bool gt_launch_prepare(gt_bytes variables, gt_launch_input input) {
  if (prepared)
    return true;
  kit* made = calloc(1, sizeof *made + variables.size + 1);
  if (!made)
    return false;
  char* text = memcpy(made + 1, variables.bytes, variables.size);
  for (size_t i = 0; i < MAX_VARIABLES && *text; i++) {
    made->environment[i] = text;
    text += strlen(text) + 1;
  }
  made->input = input;
  made->binary = gt_os_open_own_binary();
  kit* none = NULL;
  if (!atomic_compare_exchange_strong(&prepared, &none, made)) {
    gt_os_close(made->binary);
    free(made);
  }
  return true;
}

int gt_launch(char* const* arguments,
              int socket,
              gt_os_ties* ties,
              char failure[GT_FAILURE_SIZE]) {
  static const kit kEmpty = {.binary = -1};
  const kit* with = prepared ? prepared : &kEmpty;
  gt_os_launch launch = {arguments, with->environment, socket, with->binary,
                         with->input ? with->input() : (gt_bytes){0}};
  if (launch.input.size && !launch.input.bytes) {
    *ties = (gt_os_ties){-1, -1};
    (void)snprintf(failure, GT_FAILURE_SIZE, "the host is out of memory");
    return 0;
  }
  int process = gt_os_spawn(&launch, ties, failure);
  free((void*)launch.input.bytes);
  return process;
}
