// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// iWARP QPs can only be connected through rdma_cm.
#include <arpa/inet.h>
#include <stdio.h>

#include "verbs.h"

enum { RESOLVE_TIMEOUT_MS = 5000 };

static struct rdma_cm_id* await_event(struct rdma_event_channel* channel,
                                      enum rdma_cm_event_type type) {
  struct rdma_cm_event* event;

  REQUIRE(!rdma_get_cm_event(channel, &event));
  require(event->event == type, rdma_event_str(event->event));
  struct rdma_cm_id* id = event->id;
  rdma_ack_cm_event(event);
  return id;
}

// An iWARP GID is a MAC address, so the IP address comes from `lab device-up`.
static struct sockaddr_in own_address(void) {
  struct sockaddr_in address = {.sin_family = AF_INET};
  FILE* file = fopen("/run/lab-address", "r");
  char text[INET_ADDRSTRLEN];

  REQUIRE(file && fscanf(file, "%15s", text) == 1);
  REQUIRE(inet_pton(AF_INET, text, &address.sin_addr) == 1);
  fclose(file);
  return address;
}

void iwarp_connect(struct pair* pair) {
  struct rdma_event_channel* active = rdma_create_event_channel();
  struct rdma_event_channel* passive = rdma_create_event_channel();
  struct rdma_conn_param parameters = {.responder_resources = 1, .initiator_depth = 1};
  struct sockaddr_in address = own_address();
  struct end *requester = &pair->requester, *responder = &pair->responder;
  struct rdma_cm_id* listener;

  REQUIRE(active && passive);
  REQUIRE(!rdma_create_id(passive, &listener, NULL, RDMA_PS_TCP));
  REQUIRE(!rdma_bind_addr(listener, (struct sockaddr*)&address));
  REQUIRE(!rdma_listen(listener, 1));
  address.sin_port = rdma_get_src_port(listener);

  REQUIRE(!rdma_create_id(active, &requester->id, NULL, RDMA_PS_TCP));
  REQUIRE(!rdma_resolve_addr(requester->id, NULL, (struct sockaddr*)&address, RESOLVE_TIMEOUT_MS));
  await_event(active, RDMA_CM_EVENT_ADDR_RESOLVED);
  REQUIRE(!rdma_resolve_route(requester->id, RESOLVE_TIMEOUT_MS));
  await_event(active, RDMA_CM_EVENT_ROUTE_RESOLVED);
  end_create(pair, requester);
  REQUIRE(!rdma_connect(requester->id, &parameters));

  responder->id = await_event(passive, RDMA_CM_EVENT_CONNECT_REQUEST);
  end_create(pair, responder);
  REQUIRE(!rdma_accept(responder->id, &parameters));
  await_event(passive, RDMA_CM_EVENT_ESTABLISHED);
  await_event(active, RDMA_CM_EVENT_ESTABLISHED);
  REQUIRE(!rdma_destroy_id(listener));
}
