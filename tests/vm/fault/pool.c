// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Borrows all MRs from the pools of the nvme host's I/O queues.
#include <linux/nvme.h>

#include "fault.h"

struct pool {
  struct list_head entry;
  struct ib_qp* qp;
  struct list_head borrowed;
};

static LIST_HEAD(pools);
static DEFINE_MUTEX(pools_lock);

static int length_of(const struct list_head* list) {
  const struct list_head* node;
  int length = 0;

  list_for_each(node, list) length++;
  return length;
}

// Not through ib_mr_pool_get, where a tracer would take us for the starved consumer.
static void borrow(struct pool* pool) {
  struct ib_qp* qp = pool->qp;
  int available;

  spin_lock_irq(&qp->mr_lock);
  available = length_of(&qp->rdma_mrs);
  if (available + qp->mrs_used > NVME_AQ_DEPTH) {
    qp->mrs_used += available;
    list_splice_init(&qp->rdma_mrs, &pool->borrowed);
  }
  spin_unlock_irq(&qp->mr_lock);
}

static void give_back(struct pool* pool) {
  struct ib_qp* qp = pool->qp;

  if (list_empty(&pool->borrowed)) return;
  spin_lock_irq(&qp->mr_lock);
  qp->mrs_used -= length_of(&pool->borrowed);
  list_splice_init(&pool->borrowed, &qp->rdma_mrs);
  spin_unlock_irq(&qp->mr_lock);
}

void fault_watch_pool(struct ib_qp* qp) {
  struct pool* pool = kmalloc(sizeof(*pool), GFP_KERNEL | __GFP_NOFAIL);

  // rdma_cm moves a QP to INIT twice.
  fault_forget_pool(qp);
  pool->qp = qp;
  INIT_LIST_HEAD(&pool->borrowed);
  mutex_lock(&pools_lock);
  list_add(&pool->entry, &pools);
  mutex_unlock(&pools_lock);
}

// NULL stands for every QP.
void fault_forget_pool(struct ib_qp* qp) {
  struct pool *pool, *next;

  mutex_lock(&pools_lock);
  list_for_each_entry_safe(pool, next, &pools, entry) {
    if (qp && pool->qp != qp) continue;
    give_back(pool);
    list_del(&pool->entry);
    kfree(pool);
  }
  mutex_unlock(&pools_lock);
}

void fault_update_pools(void) {
  struct pool* pool;

  mutex_lock(&pools_lock);
  list_for_each_entry(pool, &pools, entry) {
    if (FAULT(empty_mr_pool)) {
      borrow(pool);
    } else {
      give_back(pool);
    }
  }
  mutex_unlock(&pools_lock);
}
