// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Looks into an xarray without its lock. A torn read yields a wrong pointer, never a fault.
#pragma once

#include "bpf/probe.h"

enum { XA_SLOTS = 64, XA_MAX_DEPTH = 6 };

static __always_inline struct xa_node* xa_as_node(__u64 entry) {
  return (entry & 3) == 2 && entry > 4096 ? (struct xa_node*)(entry - 2) : NULL;
}

static __always_inline __u64 xa_slot(struct xa_node* node, __u64 slot) {
  return read_word((char*)node + bpf_core_field_offset(node->slots) + slot % XA_SLOTS * 8);
}

struct xa_place {
  struct xa_node* leaf;  // NULL if no entry lies near the index
  __u64 next;            // the first index that this leaf or gap does not cover; 0 at the end
};

static __always_inline struct xa_place xa_find_leaf(__u64 head, __u64 index) {
  struct xa_node* node = xa_as_node(head);
  if (!node || index >> READ(node, shift) >= XA_SLOTS) return (struct xa_place){};
  for (int depth = 0; depth < XA_MAX_DEPTH; depth++) {
    __u8 shift = READ(node, shift) % 64;
    if (!shift) return (struct xa_place){node, (index | (XA_SLOTS - 1)) + 1};
    node = xa_as_node(xa_slot(node, index >> shift));
    if (!node) return (struct xa_place){NULL, ((index >> shift) + 1) << shift};
  }
  return (struct xa_place){};
}

static __always_inline __u64 xa_load(__u64 head, __u64 index) {
  struct xa_node* leaf = xa_find_leaf(head, index).leaf;
  __u64 entry = leaf ? xa_slot(leaf, index) : 0;
  return entry & 3 ? 0 : entry;
}
