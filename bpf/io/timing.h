// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Times requests, and sums their latencies up for each QP and stage.
#pragma once

#include "bpf/qp_io.h"

enum { BUCKETS = 240, REQUEST_SETS = 4096, REQUESTS_IN_SET = 8 };

struct flow_key {
  __u64 qp;
  __u64 stage;
};

struct flow {
  __u64 born_ns;
  __u64 requests, bytes;
  __u64 slowest_ns, slowest_at_ns;
  __u64 last_ended_at_ns;  // when the request that ended last had begun
  __u64 oldest_at_ns;
  __u32 slowest_length, open;
  __u32 counts[BUCKETS];
};

// The kernel may skip the probe on a request's end. So it counts as open only while a word of the
// kernel's own says so.
struct witness {
  __u64 address;  // 0 if there is none
  __u32 mask, value;
};

struct timed_request {
  __u64 key;  // 0 while the place is free
  __u64 qp, at_ns;
  __u32 length, stage;
  struct witness witness;
};

struct request_set {
  struct timed_request requests[REQUESTS_IN_SET];
};

// The loader leaves maps of these names empty unless requests are timed. The second is an array, so
// that a program can go through it.
MAP(shared_timing_flows, HASH, struct flow_key, struct flow, 2 * MAX_QPS);
MAP(shared_timing_requests, ARRAY, __u32, struct request_set, REQUEST_SETS);

// Too large for the stack; only ever read.
struct flow blank_flow;

static __always_inline struct flow* find_flow(__u64 qp, __u32 stage) {
  struct flow_key key = {qp, stage};
  return bpf_map_lookup_elem(&shared_timing_flows, &key);
}

static __always_inline struct flow* open_flow(__u64 qp, __u32 stage) {
  struct flow* flow = find_flow(qp, stage);
  if (flow || !find_qp_io((struct ib_qp*)qp)) return flow;
  struct flow_key key = {qp, stage};
  bpf_map_update_elem(&shared_timing_flows, &key, &blank_flow, BPF_NOEXIST);
  flow = find_flow(qp, stage);
  if (flow && !flow->born_ns) flow->born_ns = bpf_ktime_get_ns();
  return flow;
}

static __always_inline struct request_set* set_of(__u64 key) {
  __u32 index = (key * 0x9e3779b97f4a7c15 >> 32) % REQUEST_SETS;
  return bpf_map_lookup_elem(&shared_timing_requests, &index);
}

static __always_inline struct timed_request* find_in_set(struct request_set* set, __u64 key) {
  for (int i = 0; set && i < REQUESTS_IN_SET; i++) {
    if (set->requests[i].key == key) return &set->requests[i];
  }
  return NULL;
}

// False if the QP is not followed.
static __always_inline bool count_request(__u64 qp, __u32 stage, __u32 requests, __u32 length) {
  struct flow* flow = open_flow(qp, stage);
  if (!flow) return false;
  __sync_fetch_and_add(&flow->requests, requests);
  __sync_fetch_and_add(&flow->bytes, length);
  return true;
}

// One that finds its set full is counted, but not timed.
static __always_inline void begin_request(__u64 key, __u64 qp, __u32 stage, __u32 length,
                                          struct witness witness) {
  if (!count_request(qp, stage, 1, length)) return;
  struct request_set* set = set_of(key);
  struct timed_request* request = find_in_set(set, key) ?: find_in_set(set, 0);
  if (request)
    *request = (struct timed_request){key, qp, bpf_ktime_get_ns(), length, stage, witness};
}

// Eight buckets for each doubling, from 256 ns on.
static __always_inline __u64 bucket_of(__u64 ns) {
  __u64 units = ns >> 8, doublings = 0;
#pragma unroll
  for (int step = 16; step; step /= 2) {
    if (units >> step < 8) continue;
    units >>= step;
    doublings += step;
  }
  return 8 * doublings + units;
}

static __always_inline __u64 middle_of(__u32 bucket) {
  __u64 units = bucket < 8 ? bucket : 8 + bucket % 8;
  return (2 * units + 1) << (bucket < 8 ? 7 : 6 + bucket / 8);
}

// The functions marked __noinline are called from loops; the verifier then checks them once.

__noinline int add_latency(__u64 qp, __u32 stage, __u64 at_ns, __u32 length) {
  struct flow* flow = config.timing ? find_flow(qp, stage) : NULL;
  if (!flow || at_ns < flow->born_ns) return 0;
  __u64 took = bpf_ktime_get_ns() - at_ns;
  flow->last_ended_at_ns = at_ns;
  if (took > flow->slowest_ns) {
    flow->slowest_ns = took;
    flow->slowest_at_ns = at_ns;
    flow->slowest_length = length;
  }
  __u64 bucket = bucket_of(took);
  barrier_var(bucket);
  if (bucket >= BUCKETS) bucket = BUCKETS - 1;
  barrier_var(bucket);
  __sync_fetch_and_add(&flow->counts[bucket], 1);
  return 0;
}

__noinline int end_request(__u64 key) {
  struct timed_request* request = config.timing ? find_in_set(set_of(key), key) : NULL;
  if (!request) return 0;
  add_latency(request->qp, request->stage, request->at_ns, request->length);
  request->key = 0;
  return 0;
}

__noinline int forget_request(__u64 key) {
  struct timed_request* request = config.timing ? find_in_set(set_of(key), key) : NULL;
  if (request) request->key = 0;
  return 0;
}

// Never an address, which the other stages use as their keys.
static __always_inline __u64 send_key(__u64 qp, __u64 wr_id) { return (qp * 31 + wr_id) << 1 | 1; }

// Registrations and invalidations do not cross the wire.
__noinline int time_send(__u64 qp, __u64 wr_id, __u32 opcode, __u32 length, __u32 signaled) {
  if (!config.timing || opcode == IB_WR_LOCAL_INV || opcode >= IB_WR_REG_MR) return 0;
  if (signaled)
    begin_request(send_key(qp, wr_id), qp, RT_STAGE_WIRE, length, (struct witness){});
  else
    count_request(qp, RT_STAGE_WIRE, 0, length);
  return 0;
}
