// What a guest has to say to its host's probes (probe.h).
//
// A probe's id names a stream of messages, in order. The engine may write to it
// at any time, asked or not, and writing never waits. Each stream has
// GT_PROBE_WINDOW bytes on their way, and the rest stays here until the host
// has read those. So a host that reads one stream slowly holds up neither the
// guest nor another stream.
#ifndef GT_CORE_GUEST_PROBE_STREAM_H_
#define GT_CORE_GUEST_PROBE_STREAM_H_

#include "core/guest/guest.h"

#define GT_PROBE_CHUNK_SIZE (64 * (size_t)1024)
#define GT_PROBE_WINDOW (4 * GT_PROBE_CHUNK_SIZE)
// What may wait here for a guest's debuggers. The answers to its quiet probes
// have as much again, and GT_PROBE_HEAP_MULTIPLE times the isolate's size.
#define GT_PROBE_BACKLOG (64 * GT_MB)
#define GT_PROBE_HEAP_MULTIPLE 16

// What a chunk takes of its stream's window.
static inline size_t gt_probe_chunk_cost(const gt_frame* chunk) {
  return chunk->size + sizeof *chunk;
}

// ---- On the isolate's carrier.

// Adds UTF-8, in whole characters, to a message. The last part has no
// GT_FLAG_MORE. GT_QUEUE_FULL writes none of it. GT_CLOSED if the guest has
// stopped, as it does if memory runs out here.
gt_status gt_probe_write(gt_guest* guest,
                         uint64_t id,
                         gt_bytes text,
                         uint32_t flags);
// Ends a stream with an error, in place of what has yet to be sent.
void gt_probe_fail(gt_guest* guest, uint64_t id, gt_status why);

// ---- For probe.c, from any thread that holds no lock.

void gt_probe_stream_note_read(gt_guest* guest, const gt_frame_header* read);
void gt_probe_streams_drop(gt_guest* guest);

#endif  // GT_CORE_GUEST_PROBE_STREAM_H_
