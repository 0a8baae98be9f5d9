// Message ports. A port keeps its own queue, so its messages go with it when it
// is transferred. Its owner is only sent a *notification*, and trades that for
// the next message when it is ready to deliver one. From any thread.
#ifndef GT_CORE_MESSAGE_PORT_H_
#define GT_CORE_MESSAGE_PORT_H_

#include "core/message/endpoint.h"
#include "core/util/list.h"

typedef struct gt_port_couple gt_port_couple;

typedef struct gt_port {
  gt_resource resource;
  gt_port_couple* couple;  // Has the lock for the fields below.
  struct gt_port* peer;
  gt_frame_queue queue;
  gt_endpoint* owner;      // NULL while it is in a frame.
  gt_frame* notification;  // NULL while it is on its way to the owner.
  bool started;
  bool hung_up;
  bool told_closed;
  bool has_gap;  // It missed the last broadcast, and has been told.

  // A topic's member has no peer. It posts to the other members.
  gt_resource* topic;
  gt_list in_topic;  // Under the topic's lock.
  bool is_of_host;   // Set before it joins.
} gt_port;

// One of the two may be NULL, for a port with no peer.
gt_status gt_port_new(gt_quota* quota, gt_port** first, gt_port** second);
// Takes the frame.
void gt_port_enqueue(gt_port* port, gt_frame* message);
// Queues a copy at the cost of the port's owner, who for a moment may go as far
// past its own limit as `burst`. If that has no room, it misses the message.
void gt_port_offer(gt_port* port, const gt_frame* message, size_t burst);
bool gt_port_has_peer(gt_resource* port);

// Requests.
gt_status gt_port_pair(gt_endpoint* endpoint, uint64_t first, uint64_t second);
gt_status gt_port_start(gt_endpoint* endpoint,
                        uint64_t handle,
                        gt_port_mode mode);
gt_status gt_port_post(gt_endpoint* endpoint, gt_frame* frame);

// As it enters and leaves an endpoint's table. The caller keeps the endpoint
// alive.
bool gt_port_adopt(gt_resource* port, gt_endpoint* owner, uint64_t handle);
void gt_port_disown(gt_resource* port);

// Takes the notification. Gives a message, the news that the port closed, or
// NULL.
gt_frame* gt_port_take_notified(gt_endpoint* endpoint, gt_frame* notification);

#endif  // GT_CORE_MESSAGE_PORT_H_
