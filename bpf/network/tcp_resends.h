// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What TCP sends again for a QP.
#pragma once

#include "bpf/network/sockets.h"

// clang-format off
struct sk_buff { unsigned int len; } KERNEL_TYPE;
struct inet_connection_sock { __u8 icsk_ca_state : 5; } KERNEL_TYPE;
struct tcp_sock { __u32 snd_una, segs_out, sacked_out, mss_cache; } KERNEL_TYPE;
// clang-format on

enum { TCP_CA_LOSS = 4, SHORTEST_TIMEOUT_NS = 200000000 };

SEC("raw_tp/tcp_retransmit_skb") int trace_tcp_resend(struct bpf_raw_tracepoint_args* ctx) {
  struct probe probe, *p = &probe;
  __u64 sk = ctx->args[0];
  struct socket_use* use = bpf_map_lookup_elem(&shared_sockets, &sk);
  if (!use || use->user != (__u64)READ((struct sock*)sk, sk_user_data) ||
      !open_probe(p, RT_HOOK_siw_modify, 0) || !within_rate(p))
    return 0;
  struct tcp_sock* tcp = (struct tcp_sock*)sk;
  __u32 length = READ((struct sk_buff*)ctx->args[1], len), mss = READ(tcp, mss_cache);
  bool timed_out =
      BPF_CORE_READ_BITFIELD_PROBED((struct inet_connection_sock*)sk, icsk_ca_state) == TCP_CA_LOSS;
  SEND(resend) {
    e->qp = use->qp;
    e->waited_ns = timed_out ? SHORTEST_TIMEOUT_NS : 0;
    e->position = READ(tcp, snd_una);
    e->sent = READ(tcp, segs_out) & 0xffffff;
    e->payload = length < mss ? length : mss;
    e->opcode = RT_OPCODE_UNKNOWN;
    e->overtaken = READ(tcp, sacked_out) != 0;
  }
  return 0;
}
