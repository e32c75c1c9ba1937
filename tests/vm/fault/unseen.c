// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Polls and posts that no kprobe sees. The kernel skips a kprobe that is hit while another one's
// handler runs on that CPU. Interrupts bring that about by chance; this does so for certain.
#include <linux/kprobes.h>
#include <rdma/rdma_cm.h>

#include "fault.h"

#define UNKNOWN_KEY 0x40000100

static DEFINE_MUTEX(lock);
static struct fault_pair pair;

static int (*hidden_call)(void);
static int hidden_result;

static int make_hidden_call(struct kprobe* probe, struct pt_regs* registers) {
  hidden_result = hidden_call();
  return 0;
}

static __attribute__((noipa)) void fault_probed(void) { barrier(); }

static int in_kprobe(int (*call)(void)) {
  struct kprobe probe = {.addr = (void*)fault_probed, .pre_handler = make_hidden_call};
  int error = register_kprobe(&probe);

  if (error) return error;
  hidden_call = call;
  hidden_result = -ENOEXEC;
  fault_probed();
  unregister_kprobe(&probe);
  return hidden_result;
}

// A software device's DMA addresses are kernel addresses.
static struct ib_sge message_at(const struct fault_end* end) {
  return (struct ib_sge){(uintptr_t)end->message, FAULT_MESSAGE_SIZE, end->pd->local_dma_lkey};
}

static int receive_into(int pieces) {
  struct ib_sge sges[] = {message_at(&pair.receiver), message_at(&pair.receiver)};
  struct ib_recv_wr wr = {.sg_list = sges, .num_sge = pieces};

  return ib_post_recv(pair.receiver.id->qp, &wr, NULL);
}

// The status of the sender's next completion, or an errno.
static int poll_sender(void) {
  struct ib_wc wc;

  return ib_poll_cq(pair.sender.cq, 1, &wc) == 1 ? wc.status : -ENODATA;
}

static int post_and_poll(enum ib_wr_opcode opcode, u32 key) {
  struct ib_sge sge = message_at(&pair.sender);
  struct ib_send_wr wr = {.opcode = opcode,
                          .sg_list = &sge,
                          .num_sge = opcode == IB_WR_SEND,
                          .ex.invalidate_rkey = key};
  int error;

  sge.lkey = key;
  reinit_completion(&pair.sender.completed);
  ib_req_notify_cq(pair.sender.cq, IB_CQ_NEXT_COMP);
  error = receive_into(1);
  if (!error) error = ib_post_send(pair.sender.id->qp, &wr, NULL);
  if (!error) error = fault_await(&pair.sender.completed);
  return error ?: in_kprobe(poll_sender);
}

// One piece more than the QP takes. Neither rxe nor siw logs that refusal.
static int post_too_much(void) { return receive_into(2); }

static bool good_send(void) {
  return post_and_poll(IB_WR_SEND, pair.sender.pd->local_dma_lkey) == 0;
}
static bool bad_send(void) { return post_and_poll(IB_WR_SEND, UNKNOWN_KEY) > 0; }
// Unlike a bad send, this makes siw log nothing at either end.
static bool bad_invalidation(void) { return post_and_poll(IB_WR_LOCAL_INV, UNKNOWN_KEY) > 0; }
static bool refused_post(void) { return in_kprobe(post_too_much) == -EINVAL; }

static const struct {
  const char* name;
  // Returns whether the device answered as expected.
  bool (*run)(void);
} cases[] = {{"good-send", good_send},
             {"bad-send", bad_send},
             {"bad-invalidation", bad_invalidation},
             {"refused-post", refused_post}};

// The pair stays until the next case or fault_end_unseen, so it can outlive a recording.
static int run_on_new_pair(bool (*run)(void)) {
  int error;

  mutex_lock(&lock);
  fault_close_pair(&pair);
  error = fault_connect_pair(&pair);
  if (!error && !run()) error = -EPROTO;
  mutex_unlock(&lock);
  return error;
}

void fault_end_unseen(void) {
  mutex_lock(&lock);
  fault_close_pair(&pair);
  mutex_unlock(&lock);
}

static int set_unseen(const char* text, const struct kernel_param* parameter) {
  for (int i = 0; i < ARRAY_SIZE(cases); i++) {
    if (sysfs_streq(text, cases[i].name)) return run_on_new_pair(cases[i].run);
  }
  return -EINVAL;
}

static const struct kernel_param_ops unseen_ops = {.set = set_unseen};
module_param_cb(unseen, &unseen_ops, NULL, 0200);
