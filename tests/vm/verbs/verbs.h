// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Makes one mistake with libibverbs, or with --healthy its correct twin, and prints the values
// that it used as JSON. Exits 0 when the device answered as the case expects, and 1 otherwise.
#pragma once

#include <infiniband/verbs.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stdint.h>

enum { BUFFER_SIZE = 4096, MESSAGE_SIZE = 256, QUEUE_DEPTH = 16 };

struct options {
  bool healthy;
  bool pause;
  bool read;
  long count;
  long spare;
  // Another machine's IPv4 address. A QP then talks to the one of its own number there.
  const char* peer;
};
extern struct options options;

// output.c
void fact(const char* name, uint64_t value);
void fact_text(const char* name, const char* value);
void fact_address(const char* name, const void* value);
void print_facts(void);
// Prints the facts so far and "ready", then waits for SIGUSR1, SIGINT or SIGTERM.
void await_signal(void);
void require(bool done, const char* what);
#define REQUIRE(condition) require(condition, #condition)

// One side of a connection.
struct end {
  struct ibv_cq* cq;
  struct ibv_qp* qp;
  struct rdma_cm_id* id;
  char* buffer;
  // For the side's own sends and receives.
  struct ibv_mr* mr;
};

// Two RC QPs of one device and PD. A case may change the settings before it connects them.
struct pair {
  struct ibv_context* context;
  struct ibv_pd* pd;
  struct end requester, responder;
  int responder_cq_size;
  uint8_t timeout;
};

// pair.c
void pair_open(struct pair* pair);
void pair_create_qps(struct pair* pair);
void pair_connect(struct pair* pair);
void pair_close(struct pair* pair);
bool pair_is_iwarp(const struct pair* pair);
void end_create(struct pair* pair, struct end* end);
void end_destroy_qp(struct end* end);
union ibv_gid pair_gid(const struct pair* pair, int* index);

// states.c
int move_to(struct pair* pair, struct end* end, enum ibv_qp_state state, int omitted_mask);
void bring_up(struct pair* pair, struct end* end);

// iwarp.c
void iwarp_connect(struct pair* pair);

// work.c
void post_receives(struct end* end, int count, uint32_t length);
int post_send(struct end* end, enum ibv_wr_opcode opcode, const void* remote, uint32_t rkey);
// The next completion's status, or NO_COMPLETION.
enum { NO_COMPLETION = -1 };
int next_status(struct end* end, int timeout_ms);
int expect_status(struct end* end, const char* name);

// A case returns whether the device objected to what it did.
typedef bool case_function(struct pair* pair);

// keys.c
case_function stale_key, rereg_rights, rereg_pd, rereg_key, zero_key, no_rights, out_of_bounds,
    wrong_pd, unknown_key, stale_lkey, short_lkey;

// queues.c
case_function leftover, leftover_after_error, rnr, peer_gone, namesake, short_receive, cq_overflow,
    reset_to_rts, missing_attribute, early_send;

// hog.c
void hog(struct pair* pair);
