// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Connections, of kernel and user consumers alike.
#include "bpf/cm_ids.h"
#include "bpf/network/paths.h"
#include "bpf/owner.h"

// clang-format off
struct __kernel_sockaddr_storage { __u16 ss_family; } KERNEL_TYPE;
struct rdma_addr { struct __kernel_sockaddr_storage src_addr, dst_addr; } KERNEL_TYPE;
struct sa_path_rec { __u8 mtu; } KERNEL_TYPE;
struct rdma_route { struct rdma_addr addr; struct sa_path_rec* path_rec; } KERNEL_TYPE;
struct rdma_cm_id { struct ib_device* device; struct ib_qp* qp; struct rdma_route route; } KERNEL_TYPE;
struct rdma_id_private { struct rdma_restrack_entry res; } KERNEL_TYPE;
struct rdma_conn_param { const void* private_data; __u8 private_data_len; __u32 qp_num; } KERNEL_TYPE;
enum rdma_cm_event_type { RDMA_CM_EVENT_ADDR_RESOLVED };
struct rdma_cm_event {
  enum rdma_cm_event_type event;
  int status;
  union { struct rdma_conn_param conn; } param;
} KERNEL_TYPE;
// clang-format on

enum { AF_INET = 2, AF_INET6 = 10 };

// sockaddr_in and sockaddr_in6, whose layouts are fixed.
struct socket_address {
  __u16 family;
  __be16 port;
  __u8 ipv4[4];
  __u8 ipv6[16];
};

static __always_inline __u16 read_address(__u8* ip, const void* from) {
  struct socket_address address = {};
  bpf_probe_read_kernel(&address, sizeof(address), from);
  if (address.family == AF_INET6) {
    __builtin_memcpy(ip, address.ipv6, 16);
  } else if (address.family == AF_INET) {
    ip[10] = ip[11] = 0xff;
    __builtin_memcpy(ip + 12, address.ipv4, 4);
  } else {
    return 0;
  }
  return bpf_ntohs(address.port);
}

// Both connection events start with the same fields, and rdma_id_private with its rdma_cm_id.
static __always_inline void describe(void* event, struct rdma_cm_id* id, const void* data,
                                     __u64 length) {
  struct rt_cm_call_event* e = event;
  struct rdma_restrack_entry* res = &((struct rdma_id_private*)id)->res;
  e->cm_id = (__u64)id;
  e->qp = (__u64)READ(id, qp);
  e->device = (__u64)READ(id, device);
  e->pid = owner_pid(res);
  read_owner(&e->owner, res);
  e->local_port = read_address(e->local, &id->route.addr.src_addr);
  e->remote_port = read_address(e->remote, &id->route.addr.dst_addr);
  if (e->pid || !data) return;
  if (length > sizeof(e->private_data)) length = sizeof(e->private_data);
  bpf_probe_read_kernel(e->private_data, length, data);
  e->private_length = length;
}

#define ID ARG(1, struct rdma_cm_id*)

ENTER(cm_event) {
  struct rdma_cm_event* event = ARG(2, struct rdma_cm_event*);
  SEND_ENTRY(cm_event) {
    describe(e, ID, READ(event, param.conn.private_data), READ(event, param.conn.private_data_len));
    e->cm_event = READ(event, event);
    e->status = READ(event, status);
  }
}
RETURNS_INT(cm_event)

ENTER(cm_resolve_addr) {
  SEND_ENTRY(cm_call) {
    describe(e, ID, NULL, 0);
    e->remote_port = read_address(e->remote, ARG(3, void*));
  }
}
RETURNS_INT(cm_resolve_addr)

ENTER(cm_bind) {
  SEND_ENTRY(cm_call) {
    describe(e, ID, NULL, 0);
    e->local_port = read_address(e->local, ARG(2, void*));
  }
}
RETURNS_INT(cm_bind)

ENTER(cm_listen) {
  SEND_ENTRY(cm_call) { describe(e, ID, NULL, 0); }
}
RETURNS_INT(cm_listen)

static __always_inline void send_handshake(struct probe* p) {
  struct rdma_conn_param* param = ARG(2, struct rdma_conn_param*);
  SEND_ENTRY(cm_call) { describe(e, ID, READ(param, private_data), READ(param, private_data_len)); }
}

ENTER(cm_connect) { send_handshake(p); }
RETURNS_INT(cm_connect)

ENTER(cm_accept) { send_handshake(p); }
RETURNS_INT(cm_accept)

ENTER(cm_reject) {
  SEND_ENTRY(cm_call) {
    describe(e, ID, ARG(2, void*), ARG(3, __u8));
    e->reason = ARG(4, __u8);
  }
}
RETURNS_INT(cm_reject)

ENTER(cm_disconnect) {
  SEND_ENTRY(cm_call) { describe(e, ID, NULL, 0); }
}
RETURNS_INT(cm_disconnect)

MAKES_ID(cm_create_id)
OBJECT_CALL(cm_destroy_id, RETURNS_VOID)

// Argument: the resource tracker's entry of an id that is older than the recording.
ON_REQUEST(describe_connection) {
  struct rdma_cm_id* id = (void*)CONTAINER(args[0], struct rdma_id_private, res);
  if (!READ(id, qp)) return 0;
  SEND(cm_call) { describe(e, id, NULL, 0); }
  if (!READ(id, route.path_rec)) return 0;
  SEND(qp_path) {
    e->qp = (__u64)READ(id, qp);
    e->mtu = mtu_bytes(READ(id, route.path_rec, mtu));
  }
  return 0;
}
