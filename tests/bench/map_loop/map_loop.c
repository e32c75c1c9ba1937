// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Writing N to the parameter `calls` maps 4 KiB N times; `nanoseconds` then has the time taken.
#include <linux/module.h>
#include <rdma/ib_verbs.h>

static struct ib_device* device;
static unsigned long nanoseconds;
module_param(nanoseconds, ulong, 0444);

static int map_often(struct ib_mr* mr, unsigned int calls) {
  struct scatterlist list;
  u64 start = ktime_get_ns();

  sg_init_one(&list, page_address(ZERO_PAGE(0)), SZ_4K);
  if (ib_dma_map_sg(device, &list, 1, DMA_TO_DEVICE) != 1) return -EIO;
  for (; calls && ib_map_mr_sg(mr, &list, 1, NULL, SZ_4K) == 1; calls--) {
    // On one CPU, this puts the tracer's reader into the time.
    if (calls % 256 == 0) yield();
  }
  nanoseconds = ktime_get_ns() - start;
  ib_dma_unmap_sg(device, &list, 1, DMA_TO_DEVICE);
  return calls ? -EIO : 0;
}

static int run(const char* text, const struct kernel_param* parameter) {
  unsigned int calls;
  struct ib_pd* pd;
  struct ib_mr* mr;
  int result = kstrtouint(text, 0, &calls);

  if (result || !device) return result ?: -ENODEV;
  pd = ib_alloc_pd(device, 0);
  if (IS_ERR(pd)) return PTR_ERR(pd);
  mr = ib_alloc_mr(pd, IB_MR_TYPE_MEM_REG, 1);
  result = IS_ERR(mr) ? PTR_ERR(mr) : map_often(mr, calls);
  if (!IS_ERR(mr)) ib_dereg_mr(mr);
  ib_dealloc_pd(pd);
  return result;
}

static const struct kernel_param_ops run_ops = {.set = run};
module_param_cb(calls, &run_ops, NULL, 0200);

static int add(struct ib_device* added) {
  device = added;
  return 0;
}

static void remove(struct ib_device* removed, void* data) {
  kernel_param_lock(THIS_MODULE);
  if (device == removed) device = NULL;
  kernel_param_unlock(THIS_MODULE);
}

static struct ib_client client = {.name = KBUILD_MODNAME, .add = add, .remove = remove};

module_driver(client, ib_register_client, ib_unregister_client);
MODULE_DESCRIPTION("A loop of mappings for rdmatrace's benchmark");
MODULE_LICENSE("Dual BSD/GPL");
