// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "bpf/probe.h"

struct mr_mapping {
  __u64 iova, length;
  __u32 lkey, rkey, page_size;
};

// The verifier settles these comparisons once, and removes them.
static __always_inline bool lies_outside(__u32 offset, __u32 from, __u32 to) {
  return offset < from || offset >= to;
}

// An ib_mr is too large to copy. These fields lie side by side, so one short read gets them all.
static __always_inline struct mr_mapping read_mapping(const struct ib_mr* mr) {
  __u64 words[8];
  const struct ib_mr* copy = (const struct ib_mr*)words;
  __u32 from = bpf_core_field_offset(copy->lkey) & ~7;
  __u32 to = (bpf_core_field_offset(copy->page_size) | 7) + 1;
  if (to > sizeof(words) || lies_outside(bpf_core_field_offset(copy->rkey), from, to) ||
      lies_outside(bpf_core_field_offset(copy->iova), from, to) ||
      lies_outside(bpf_core_field_offset(copy->length), from, to))
    refuse_program();
  bpf_probe_read_kernel((char*)words + from, to - from, (const char*)mr + from);
  return (struct mr_mapping){copy->iova, copy->length, copy->lkey, copy->rkey, copy->page_size};
}
