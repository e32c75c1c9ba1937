// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The TCP sockets that carry a QP.
#pragma once

#include "bpf/qp_io.h"

// clang-format off
struct in6_addr { __u8 bytes[16]; };
struct sock_common {
  __be32 skc_daddr, skc_rcv_saddr;
  __be16 skc_dport;
  unsigned short skc_num, skc_family;
  struct in6_addr skc_v6_daddr, skc_v6_rcv_saddr;
} KERNEL_TYPE;
struct sock { struct sock_common __sk_common; void* sk_user_data; } KERNEL_TYPE;
// clang-format on

// A socket is the QP's as long as it has this user.
struct socket_use {
  __u64 qp;
  __u64 user;
};
MAP(shared_sockets, LRU_HASH, __u64, struct socket_use, MAX_QPS);

static __always_inline void follow_socket(struct probe* p, __u64 qp, struct sock* sk) {
  enum { FAMILY_IPV4 = 2 };
  if (!sk) return;
  struct socket_use use = {qp, (__u64)READ(sk, sk_user_data)};
  bpf_map_update_elem(&shared_sockets, &sk, &use, BPF_ANY);
  SEND(qp_path) {
    e->qp = qp;
    e->source_port = READ(sk, __sk_common.skc_num);
    e->destination_port = bpf_ntohs(READ(sk, __sk_common.skc_dport));
    if (READ(sk, __sk_common.skc_family) == FAMILY_IPV4) {
      e->source[10] = e->source[11] = e->destination[10] = e->destination[11] = 0xff;
      bpf_core_read(e->source + 12, 4, &sk->__sk_common.skc_rcv_saddr);
      bpf_core_read(e->destination + 12, 4, &sk->__sk_common.skc_daddr);
    } else if (bpf_core_field_exists(sk->__sk_common.skc_v6_daddr)) {
      bpf_core_read(e->source, 16, &sk->__sk_common.skc_v6_rcv_saddr);
      bpf_core_read(e->destination, 16, &sk->__sk_common.skc_v6_daddr);
    }
  }
}
