#include "core/host/pool_request.h"

#include <stdlib.h>

#include "core/host/host.h"

typedef struct {
  gt_warm_request request;
  gt_link* link;
  gt_frame* frame;  // Made in advance, so that answering cannot fail.
} pool_request;

static void answer(gt_warm_request* request, gt_status status) {
  pool_request* self = GT_CONTAINER_OF(request, pool_request, request);
  self->frame->header.detail = status;
  gt_link_post_to_host(self->link, self->frame);
  gt_link_release(self->link);
  free(self);
}

gt_warm_request* gt_pool_request_new(gt_host* host, uint64_t id) {
  pool_request* self = calloc(1, sizeof *self);
  if (!self || !(self->frame = gt_frame_new(GT_FRAME_POOL_READY, id))) {
    free(self);
    return NULL;
  }
  self->request.answer = answer;
  self->link = gt_link_retain(host->own_link);
  return &self->request;
}
