// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The last few uses of each fast-registration MR. They are sent only together with an error.
#pragma once

#include "bpf/probe.h"

enum { KEY_STEPS = 8 };

struct key_step {
  __u64 time;
  __u32 key;
  __u32 qp_num : 24;
  __u32 action : 8;
};

struct key_history {
  __u64 mr;
  __u64 iova;
  __u32 length;
  __u32 access;
  __u32 next;
  struct key_step steps[KEY_STEPS];
};

MAP(shared_keys, LRU_HASH, __u64, struct key_history, 32768);

// On every device the consumer varies a key's low byte, and the rest names the MR. One word is
// hashed far sooner than two, and no two devices lie within 1 KiB.
static __always_inline __u64 key_index(__u64 device, __u32 key) {
  return device >> 10 << 24 | key >> 8;
}

static __always_inline void add_key_step(struct key_history* history, __u32 qp_num, __u32 key,
                                         enum rt_key_action action) {
  history->steps[history->next++ % KEY_STEPS] =
      (struct key_step){bpf_ktime_get_ns(), key, qp_num, action};
}

// Not inlined, so that the verifier checks the loop once.
__noinline int send_key_history(__u32 hook, __u64 device, __u32 key) {
  struct probe probe, *p = &probe;
  __u64 index = key_index(device, key);
  struct key_history* history = bpf_map_lookup_elem(&shared_keys, &index);
  if (!history || !open_probe(p, hook, 0)) return 0;
  for (__u32 i = 0; i < KEY_STEPS; i++) {
    struct key_step step = history->steps[(history->next + i) % KEY_STEPS];
    if (!step.time) continue;
    SEND(key_step) {
      e->mr = history->mr;
      e->device = device;
      e->at_ns = step.time;
      e->iova = history->iova;
      e->length = history->length;
      e->key = step.key;
      e->qp_num = step.qp_num;
      e->action = step.action;
      e->access = history->access;
    }
  }
  return 0;
}
