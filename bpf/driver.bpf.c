// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A device's ops. Their signatures are the same in every driver, so the loader loads this object
// once for each set of functions that it finds.
#include "bpf/io/polls.h"
#include "bpf/io/posts.h"
#include "bpf/network/paths.h"

// Only here has the core looked up the source of a process's QP.
ENTER(op_modify_qp) {
  struct ib_qp_attr* attr = ARG(2, struct ib_qp_attr*);
  SEND_ENTRY(call) { e->object = ARG(1, __u64); }
  if (~ARG(3, __u32) & (IB_QP_AV | IB_QP_PATH_MTU)) return;
  SEND(qp_path) {
    e->qp = ARG(1, __u64);
    describe_source(e, READ(attr, ah_attr.grh.sgid_attr));
    describe_path(e, attr);
  }
}
RETURNS_INT(op_modify_qp)

OBJECT_CALL(op_destroy_qp, RETURNS_INT)
OBJECT_CALL(op_drain_sq, RETURNS_VOID)
OBJECT_CALL(op_drain_rq, RETURNS_VOID)
OBJECT_CALL(op_dereg_mr, RETURNS_INT)

ENTER(op_reg_user_mr) {
  SEND_ENTRY(reg_mr) {
    e->pd = ARG(1, __u64);
    e->length = ARG(3, __u64);
    e->iova = ARG(4, __u64);
    e->access = ARG(5, __u32);
  }
}
RETURNS_POINTER(op_reg_user_mr)

ENTER(op_rereg_user_mr) {
  struct ib_mr* mr = ARG(1, struct ib_mr*);
  SEND_ENTRY(rereg_mr) {
    e->mr = (__u64)mr;
    e->changes = ARG(2, __u32);
    e->length = ARG(4, __u64);
    e->iova = ARG(5, __u64);
    e->access = ARG(6, __u32);
    e->rkey = READ(mr, rkey);
  }
}
RETURNS_POINTER(op_rereg_user_mr)
