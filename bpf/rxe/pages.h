// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// How rxe stores the pages of a fast-registration MR, and copies across them.
#pragma once

#include "bpf/mr_mapping.h"
#include "bpf/rxe/types.h"

static __always_inline enum rt_page_storage page_storage(void) {
  struct rxe_mr* mr = NULL;
  if (bpf_core_field_exists(mr->page_info)) return RT_STORAGE_PAGE_INFO;
  if (bpf_core_field_exists(mr->page_list)) return RT_STORAGE_PAGE_LIST;
  if (bpf_core_field_exists(mr->map) || bpf_core_field_exists(mr->cur_map_set))
    return RT_STORAGE_MAP;
  return RT_STORAGE_UNKNOWN;
}

// An MR page that ends inside a system page, and whose successor lies elsewhere.
struct seam {
  __u64 adjacent;
  __u64 successor;
  __u64 page;  // the successor's index in the MR
};

enum { MAX_SEAMS = 16 };

struct mr_pages {
  __u64 last_end;
  __u32 rkey_index;  // the MR's address may be reused
  __u32 count;
  struct seam seams[MAX_SEAMS];
};

// An entry is needed only from a mapping until its I/O is done.
MAP(mr_pages, LRU_HASH, __u64, struct mr_pages, 4096);
struct mr_pages blank_mr_pages;

static __always_inline void note_page(struct probe* p, struct ib_mr* ibmr, __u64 address,
                                      const struct mr_mapping* mapping) {
  // The core adds a scatterlist entry's length only after its pages, and no seam lies within one.
  bool first = mapping->length == 0;
  // A pool's MRs are mapped again and again, and an update costs several lookups.
  struct mr_pages* pages = bpf_map_lookup_elem(&mr_pages, &ibmr);
  if (!pages && first) {
    bpf_map_update_elem(&mr_pages, &ibmr, &blank_mr_pages, BPF_ANY);
    pages = bpf_map_lookup_elem(&mr_pages, &ibmr);
  }
  if (!pages) return;
  if (first) {
    pages->count = 0;
  } else if (address != pages->last_end && pages->last_end % config.page_size) {
    __u32 index = READ(CONTAINER(ibmr, struct rxe_mr, ibmr), nbuf);
    __u32 count = pages->count;
    if (count < MAX_SEAMS) {
      pages->seams[count] = (struct seam){pages->last_end, address, index};
      pages->count++;
    } else {
      COUNT(map_full, 1);
    }
  }
  pages->rkey_index = mapping->lkey >> 8;
  pages->last_end = address + mapping->page_size;
}

// The core has already rounded the address down to the MR page size.
ENTER(rxe_set_page) {
  struct ib_mr* mr = ARG(1, struct ib_mr*);
  __u64 address = ARG(2, __u64);
  struct mr_mapping mapping = read_mapping(mr);
  __u32 page_size = mapping.page_size;
  if (page_size >= config.page_size || page_storage() == RT_STORAGE_MAP) return;
  if (page_storage() == RT_STORAGE_PAGE_INFO) {
    note_page(p, mr, address, &mapping);
    return;
  }
  if (address % config.page_size == 0 || !within_rate(p)) return;
  SEND_ERROR(set_page) {
    e->mr = (__u64)mr;
    e->address = address;
    e->iova = mapping.iova;
    e->rkey = mapping.rkey;
    e->page_size = page_size;
    e->storage = page_storage();
  }
}

enum { RXE_TO_MR_OBJ = 0 };

// A copy across a seam, from its entry until its return.
struct crossing {
  struct ib_mr* mr;
  __u64 iova, buffer, adjacent, successor;
  __u32 length;
  __u32 before;  // the bytes up to the seam
  __u64 into_mr;
};
MAP(crossings, HASH, __u64, struct crossing, 1024);

ENTER(rxe_mr_copy) {
  struct ib_mr* mr = FIELD(ARG(1, struct rxe_mr*), ibmr);
  struct mr_pages* pages = bpf_map_lookup_elem(&mr_pages, &mr);
  if (!pages || !pages->count || pages->rkey_index != READ(mr, lkey) >> 8) return;
  __u64 iova = ARG(2, __u64);
  __u32 length = ARG(4, __u32);
  __u64 page_size = READ(mr, page_size);
  __u64 start = READ(mr, iova) & ~(page_size - 1);
  for (__u32 i = 0; i < MAX_SEAMS && i < pages->count; i++) {
    struct seam* seam = &pages->seams[i];
    __u64 before = start + seam->page * page_size - iova;
    if (before == 0 || before >= length) continue;
    struct crossing copy = {mr,
                            iova,
                            ARG(3, __u64),
                            seam->adjacent,
                            seam->successor,
                            length,
                            before,
                            ARG(5, __u32) == RXE_TO_MR_OBJ};
    __u64 frame = p->frame;
    if (bpf_map_update_elem(&crossings, &frame, &copy, BPF_ANY)) COUNT(map_full, 1);
    return;
  }
}

enum { SAMPLE_WORDS = 8 };

// Compares the first bytes only, and records none of them.
static __always_inline bool same_bytes(__u64 one, __u64 other, __u32 length) {
  __u64 a[SAMPLE_WORDS] = {}, b[SAMPLE_WORDS] = {}, difference = 0;
  __u64 size = length;
  barrier_var(size);
  if (size > sizeof(a)) size = sizeof(a);
  barrier_var(size);
  if (bpf_probe_read_kernel(a, size, (void*)one) || bpf_probe_read_kernel(b, size, (void*)other))
    return false;
  for (int i = 0; i < SAMPLE_WORDS; i++) difference |= a[i] ^ b[i];
  return !difference;
}

LEAVE(rxe_mr_copy) {
  __u64 frame = p->frame;
  struct crossing* found = bpf_map_lookup_elem(&crossings, &frame);
  if (!found) return;
  struct crossing copy = *found;
  bpf_map_delete_elem(&crossings, &frame);
  if (RETURNED(int)) return;
  __u32 beyond = copy.length - copy.before;
  __u32 room = config.page_size - copy.adjacent % config.page_size;
  if (beyond > room) beyond = room;
  bool equals_adjacent = same_bytes(copy.buffer + copy.before, copy.adjacent, beyond);
  bool equals_successor = same_bytes(copy.buffer + copy.before, copy.successor, beyond);
  if (!within_rate(p)) return;
  SEND_ERROR(page_copy) {
    e->mr = (__u64)copy.mr;
    e->iova = copy.iova;
    e->adjacent = copy.adjacent;
    e->successor = copy.successor;
    e->rkey = READ(copy.mr, rkey);
    e->page_size = READ(copy.mr, page_size);
    e->length = copy.length;
    e->beyond = beyond;
    e->into_mr = copy.into_mr;
    e->equals_adjacent = equals_adjacent;
    e->equals_successor = equals_successor;
  }
}
