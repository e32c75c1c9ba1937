// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A test-only module that makes a software RDMA device act like a slow, small or broken adapter.
// It replaces some of the device's ops; everything above the driver stays the real kernel.
#pragma once

#include <linux/module.h>
#include <rdma/ib_verbs.h>

// X(name, default); docs/contributing/faults.md says what each does.
#define FAULT_PARAMETERS(X)   \
  X(mr_limit, 0)              \
  X(mr_fail_after, -1)        \
  X(mr_errno, ENOMEM)         \
  X(max_num_sg, 0)            \
  X(advertise, 1)             \
  X(rereg_new_mr, 0)          \
  X(destroy_qp_ms, 0)         \
  X(modify_qp_ms, 0)          \
  X(dereg_mr_ms, 0)           \
  X(destroy_qp_slept_us, 0)   \
  X(modify_qp_slept_us, 0)    \
  X(dereg_mr_slept_us, 0)     \
  X(block_destroy_qp, 0)      \
  X(block_drain, 0)           \
  X(block_cq_worker, 0)       \
  X(warn_in_destroy_qp, 0)    \
  X(target_qp_in_reset, 0)    \
  X(swallow_commands, 0)      \
  X(swallow_property_gets, 0) \
  X(refuse_commands, 0)       \
  X(withhold_completions, 0)  \
  X(withhold_nfsd_sends, 0)   \
  X(empty_mr_pool, 0)         \
  X(bad_lkey, 0)              \
  X(bad_reg_key, 0)           \
  X(bad_reg_index, 0)         \
  X(stale_rkey, 0)            \
  X(long_write, 0)            \
  X(refuse_srq_posts, 0)      \
  X(bad_local_inv, 0)         \
  X(bad_remote_inv, 0)        \
  X(other_remote_inv, 0)      \
  X(fail_completions, 0)      \
  X(leak, 0)                  \
  X(leak_per_connect, 0)      \
  X(leak_for_good, 0)         \
  X(leak_mrs, 4)

struct fault_parameters {
#define X(name, initial) atomic_t name;
  FAULT_PARAMETERS(X)
#undef X
};
extern struct fault_parameters fault_parameters;

#define FAULT(name) atomic_read(&fault_parameters.name)
// For a parameter that counts down: whether the fault strikes this time.
#define FAULT_STRIKES(name) (atomic_dec_if_positive(&fault_parameters.name) >= 0)

// Whether the `only` parameter lets delays and blocks apply to this PD's owner.
bool fault_selected(const struct ib_pd* pd);
void fault_delay(int ms, atomic_t* slept_us);
void fault_block_while(atomic_t* parameter);
void fault_clear(void);

// A QP made through rdma_cm bears that module's name, so only its PD tells whose it is.
static inline bool fault_owned_by(const struct ib_pd* pd, const char* module) {
  return pd && pd->res.kern_name && !strcmp(pd->res.kern_name, module);
}

struct fault_device {
  struct ib_device* ib;
  bool wrapped;
  struct ib_device_ops real;
  struct ib_device_attr real_attrs;
  atomic_t live_mrs;
  struct ib_pd* leak_pd;
  struct list_head leaks;
};

struct fault_device* fault_enter(const struct ib_device* ib);
void fault_leave(struct fault_device** device);
void fault_each_device(void (*visit)(struct fault_device*));

// Declares `name` and holds the module in memory until the scope ends. That also rules out tail
// calls, which would take the op off the stack.
#define FAULT_DEVICE(name, ib) \
  struct fault_device* name __attribute__((cleanup(fault_leave))) = fault_enter(ib)

// mr.c
struct ib_mr* fault_alloc_mr(struct ib_pd* pd, enum ib_mr_type type, u32 max_num_sg);
struct ib_mr* fault_reg_user_mr(struct ib_pd* pd, u64 start, u64 length, u64 iova, int access,
                                struct ib_udata* udata);
struct ib_mr* fault_rereg_user_mr(struct ib_mr* mr, int flags, u64 start, u64 length, u64 iova,
                                  int access, struct ib_pd* pd, struct ib_udata* udata);
int fault_dereg_mr(struct ib_mr* mr, struct ib_udata* udata);
void fault_advertise_limits(struct fault_device* device);
void fault_forget_mrs(void);

// qp.c
int fault_modify_qp(struct ib_qp* qp, struct ib_qp_attr* attr, int mask, struct ib_udata* udata);
int fault_destroy_qp(struct ib_qp* qp, struct ib_udata* udata);

// post.c
int fault_post_send(struct ib_qp* qp, const struct ib_send_wr* wr, const struct ib_send_wr** bad);
int fault_post_srq_recv(struct ib_srq* srq, const struct ib_recv_wr* wr,
                        const struct ib_recv_wr** bad);

// poll.c
int fault_poll_cq(struct ib_cq* cq, int entries, struct ib_wc* wc);
int fault_req_notify_cq(struct ib_cq* cq, enum ib_cq_notify_flags flags);
void fault_command_posted(struct ib_qp* qp);
void fault_reply_posted(struct ib_qp* qp);
void fault_drain_posted(struct ib_qp* qp);
void fault_stop_withholding(struct ib_cq* cq);
void fault_release_cqs(void);

// pool.c
void fault_watch_pool(struct ib_qp* qp);
void fault_forget_pool(struct ib_qp* qp);
void fault_update_pools(void);

// pair.c
#define FAULT_MESSAGE_SIZE 64

struct fault_end {
  void* message;
  struct rdma_cm_id* id;
  struct ib_pd* pd;
  struct ib_cq* cq;
  struct completion established, completed;
};

// Two RC QPs of this module, connected to each other.
struct fault_pair {
  struct rdma_cm_id* listener;
  struct fault_end sender, receiver;
};

int fault_connect_pair(struct fault_pair* pair);
// Also for a pair that is half connected, or all zeroes.
void fault_close_pair(struct fault_pair* pair);
int fault_await(struct completion* event);

// unseen.c
void fault_end_unseen(void);

// leak.c
void fault_leak_requested(void);
void fault_leak_soon(void);
void fault_free_leaks(struct fault_device* device);
void fault_stop_leaking(void);
