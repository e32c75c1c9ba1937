// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Lists the objects that a device already has, from the core's own resource tracker.
// Netlink would need ib_core loaded, calls into a driver that may hang, and gives no pointers.
#pragma once

#include "bpf/objects.h"
#include "bpf/xarray.h"

MAP(holders, HASH, struct rt_holder_key, struct rt_holder_count, 4096);
// Only rdma_cm's types tell what such an entry is part of, so the loader takes them there.
struct {
  __uint(type, BPF_MAP_TYPE_QUEUE);
  __uint(value_size, sizeof(__u64));
  __uint(max_entries, 16384);
} cm_entries SEC(".maps");

// One process can hold half a million MRs; past this many they are only counted.
enum { MAX_LISTED_USER_MRS = 16384 };
__u64 listed_user_mrs;

static __always_inline void count_mr(struct probe* p, struct rdma_restrack_entry* res,
                                     struct rt_holder_key key) {
  struct rt_holder_count* count = bpf_map_lookup_elem(&holders, &key);
  if (count) {
    count->mrs++;
    return;
  }
  struct rt_holder_count first = {.mrs = 1};
  read_owner(&first.owner, res);
  if (bpf_map_update_elem(&holders, &key, &first, BPF_ANY)) COUNT(map_full, 1);
}

// Not inlined, so that the verifier checks it once.
__noinline int list_object(__u64 device, __u64 entry, __u32 type) {
  struct probe probe, *p = &probe;
  struct rdma_restrack_entry* res = (struct rdma_restrack_entry*)entry;
  if (!entry || entry & 3 || !open_probe(p, RT_HOOK_object_add, 0)) return 0;
  if (!READ(res, valid) || READ(res, type) != type) return 0;
  p->flags = RT_EXISTING;
  __u32 pid = owner_pid(res);
  if (type == RDMA_RESTRACK_CM_ID) {
    __u64 value = entry;
    if (!pid) bpf_map_push_elem(&cm_entries, &value, 0);
    return 0;
  }
  if (type == RDMA_RESTRACK_MR && pid && listed_user_mrs++ >= MAX_LISTED_USER_MRS)
    count_mr(p, res, (struct rt_holder_key){device, pid});
  else
    send_object(p, res);
  return 0;
}

// Arguments: device, restrack type, index.
ON_REQUEST(list_objects) {
  struct ib_device* device = (struct ib_device*)args[0];
  __u32 type = args[1];
  __u64 index = args[2];
  struct rdma_restrack_root* root =
      (void*)READ(device, res) + type * bpf_core_type_size(struct rdma_restrack_root);
  __u64 head = (__u64)READ(root, xa.xa_head);
  if (!xa_as_node(head)) {
    list_object((__u64)device, head, type);
    return RT_WALK_DONE;
  }
  struct xa_place place = xa_find_leaf(head, index);
  if (place.leaf) {
    for (int slot = 0; slot < XA_SLOTS; slot++)
      list_object((__u64)device, xa_slot(place.leaf, slot), type);
  }
  return place.next >> 32 ? RT_WALK_DONE : place.next;
}
