// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Reads what bpf/io/timing.h has summed up, and starts it afresh.
#pragma once

#include "bpf/io/timing.h"

enum { SETS_AT_ONCE = 64, SECOND_NS = 1000000000 };

// The functions marked __noinline are called in loops; the verifier then checks them once.

__noinline int count_if_open(__u32 index, __u32 place) {
  struct request_set* set = bpf_map_lookup_elem(&shared_timing_requests, &index);
  if (!config.timing || !set) return 0;
  struct timed_request* request = &set->requests[place % REQUESTS_IN_SET];
  __u64 at_ns = request->at_ns;
  struct flow* flow = find_flow(request->qp, request->stage);
  bool open = flow && at_ns >= flow->born_ns;
  if (open && request->witness.address) {
    __u32 word = 0;
    bpf_probe_read_kernel(&word, sizeof(word), (void*)request->witness.address);
    open = (word & request->witness.mask) == request->witness.value;
  } else if (open) {
    // Sends complete in order.
    open = at_ns > flow->last_ended_at_ns;
  }
  if (open) {
    if (!flow->open++ || at_ns < flow->oldest_at_ns) flow->oldest_at_ns = at_ns;
  } else if (bpf_ktime_get_ns() - at_ns > 10ULL * SECOND_NS) {
    // Not at once: its witness may change a moment before its end is seen.
    request->key = 0;
  }
  return 0;
}

__noinline int count_open_in_set(__u32 index) {
  __u32 key = index;
  struct request_set* set = bpf_map_lookup_elem(&shared_timing_requests, &key);
  for (int place = 0; config.timing && set && place < REQUESTS_IN_SET; place++) {
    if (set->requests[place].key) count_if_open(index, place);
  }
  return 0;
}

__noinline int count_open_in_sets(__u32 first) {
  for (__u32 i = 0; config.timing && i < SETS_AT_ONCE; i++) count_open_in_set(first + i);
  return 0;
}

__noinline int send_latency(__u64 qp, __u32 stage, __u32 bucket, __u32 requests) {
  struct probe probe, *p = &probe;
  if (!config.timing || !open_probe(p, RT_HOOK_NONE, 0)) return 0;
  SEND(latency) {
    e->qp = qp;
    e->about_ns = middle_of(bucket);
    e->requests = requests;
    e->stage = stage;
  }
  return 0;
}

// Other CPUs go on adding, so what has been read is subtracted.
#define TAKE(sum)                         \
  ({                                      \
    typeof(sum) taken = (sum);            \
    __sync_fetch_and_add(&(sum), -taken); \
    taken;                                \
  })

__noinline int send_latencies(__u64 qp, __u32 stage) {
  struct flow* flow = config.timing ? find_flow(qp, stage) : NULL;
  for (__u32 bucket = 0; flow && bucket < BUCKETS; bucket++) {
    if (flow->counts[bucket]) send_latency(qp, stage, bucket, TAKE(flow->counts[bucket]));
  }
  return 0;
}

// An idle QP sends nothing.
__noinline int send_traffic(__u64 qp, __u32 stage, __u32 is_last) {
  struct probe probe, *p = &probe;
  struct flow* flow = config.timing ? find_flow(qp, stage) : NULL;
  if (!flow || !open_probe(p, RT_HOOK_NONE, 0)) return 0;
  if (flow->requests | flow->bytes | flow->open | flow->slowest_ns) {
    send_latencies(qp, stage);
    SEND(traffic) {
      e->qp = qp;
      e->stage = stage;
      e->requests = TAKE(flow->requests);
      e->bytes = TAKE(flow->bytes);
      e->open = flow->open;
      e->oldest_at_ns = flow->oldest_at_ns;
      e->slowest_ns = flow->slowest_ns;
      e->slowest_at_ns = flow->slowest_at_ns;
      e->slowest_length = flow->slowest_length;
    }
    flow->open = flow->oldest_at_ns = flow->slowest_ns = 0;
  }
  struct flow_key key = {qp, stage};
  if (is_last) bpf_map_delete_elem(&shared_timing_flows, &key);
  return 0;
}
