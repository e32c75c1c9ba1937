// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The fields of the kernel's core and of ib_core that we read. Offsets come from BTF at load time.
#pragma once

#include <linux/types.h>
#include <stdbool.h>

// Give each such struct a member, even an unused one: clang 22 crashes on a field of an empty type.
#define KERNEL_TYPE __attribute__((preserve_access_index))

// clang-format off
enum { EIO = 5, ENXIO = 6, EAGAIN = 11, EACCES = 13, EBUSY = 16, EINVAL = 22,
       ETIMEDOUT = 110, EREMOTEIO = 121, ECANCELED = 125, MAX_ERRNO = 4095 };

struct list_head { struct list_head* next; } KERNEL_TYPE;
struct work_struct { void* func; } KERNEL_TYPE;
struct vm_struct { unsigned long size; } KERNEL_TYPE;
struct task_struct {
  void* stack;
  struct vm_struct* stack_vm_area;
  int tgid;
  struct task_struct* group_leader;
  char comm[16];
} KERNEL_TYPE;
struct kobject { const char* name; } KERNEL_TYPE;
struct device { struct kobject kobj; } KERNEL_TYPE;
struct pci_dev { struct device dev; } KERNEL_TYPE;
struct xarray { void* xa_head; } KERNEL_TYPE;
struct xa_node { unsigned char shift; void* slots[64]; } KERNEL_TYPE;

enum rdma_restrack_type { RDMA_RESTRACK_PD, RDMA_RESTRACK_CQ, RDMA_RESTRACK_QP, RDMA_RESTRACK_CM_ID,
                          RDMA_RESTRACK_MR };
struct rdma_restrack_entry {
  bool valid;
  struct task_struct* task;
  const char* kern_name;
  enum rdma_restrack_type type;
} KERNEL_TYPE;
struct rdma_restrack_root { struct xarray xa; } KERNEL_TYPE;

enum rdma_driver_id { RDMA_DRIVER_MLX5 = 1, RDMA_DRIVER_BNXT_RE = 6, RDMA_DRIVER_IRDMA = 9,
                      RDMA_DRIVER_RXE = 14, RDMA_DRIVER_HFI1, RDMA_DRIVER_QIB,
                      RDMA_DRIVER_SIW = 18 };
struct ib_device_ops {
  enum rdma_driver_id driver_id;
  void *modify_qp, *destroy_qp, *drain_sq, *drain_rq, *dereg_mr, *reg_user_mr, *rereg_user_mr,
      *post_send, *post_recv, *poll_cq, *post_srq_recv;
} KERNEL_TYPE;
struct ib_device_attr {
  int max_mr, max_qp, max_cq, max_qp_wr, max_cqe;
  unsigned int max_fast_reg_page_list_len;
  __u32 max_sgl_rd;
} KERNEL_TYPE;
enum ib_port_state { IB_PORT_NOP };
struct ib_port_cache { enum ib_port_state port_state; } KERNEL_TYPE;
struct ib_port_data { struct ib_port_cache cache; } KERNEL_TYPE;
struct ib_device {
  struct ib_port_data* port_data;
  __u32 phys_port_cnt;
  struct ib_device_ops ops;
  struct device* dma_device;
  char name[64];
  __u8 node_type;
  struct ib_device_attr attrs;
  struct rdma_restrack_root* res;
} KERNEL_TYPE;

struct ib_pd { struct ib_device* device; struct rdma_restrack_entry res; } KERNEL_TYPE;
struct ib_srq { struct ib_pd* pd; } KERNEL_TYPE;
struct ib_cq {
  struct ib_device* device;
  void* cq_context;
  struct ib_wc* wc;
  int cqe;
  unsigned int shared : 1;
  struct rdma_restrack_entry res;
} KERNEL_TYPE;
enum ib_qp_type { IB_QPT_RC = 2 };
enum ib_qp_state { IB_QPS_RESET = 0, IB_QPS_RTS = 3, IB_QPS_ERR = 6 };
enum { IB_QP_STATE = 1, IB_QP_AV = 1 << 7, IB_QP_PATH_MTU = 1 << 8 };
union ib_gid { __u8 raw[16]; } KERNEL_TYPE;
struct net_device { char name[16]; unsigned int mtu; } KERNEL_TYPE;
struct ib_gid_attr { struct net_device* ndev; union ib_gid gid; } KERNEL_TYPE;
struct ib_qp {
  struct ib_device* device;
  struct ib_pd* pd;
  struct ib_cq *send_cq, *recv_cq;
  int mrs_used;
  struct list_head rdma_mrs;
  void* srq;
  void* qp_context;
  const struct ib_gid_attr* av_sgid_attr;
  __u32 qp_num;
  __u32 port;
  enum ib_qp_type qp_type;
  struct rdma_restrack_entry res;
} KERNEL_TYPE;
enum ib_mr_type { IB_MR_TYPE_MEM_REG, IB_MR_TYPE_INTEGRITY = 5 };
struct ib_mr {
  struct ib_device* device;
  struct ib_pd* pd;
  __u32 lkey, rkey;
  __u64 iova, length;
  unsigned int page_size;
  enum ib_mr_type type;
  struct rdma_restrack_entry res;
} KERNEL_TYPE;

struct ib_qp_cap { __u32 max_send_wr, max_recv_wr, max_rdma_ctxs; } KERNEL_TYPE;
struct ib_qp_init_attr { struct ib_qp_cap cap; enum ib_qp_type qp_type; } KERNEL_TYPE;
struct ib_global_route { const struct ib_gid_attr* sgid_attr; union ib_gid dgid; } KERNEL_TYPE;
enum ib_mtu { IB_MTU_256 = 1 };
struct rdma_ah_attr { struct ib_global_route grh; } KERNEL_TYPE;
struct ib_qp_attr {
  struct rdma_ah_attr ah_attr;
  enum ib_qp_state qp_state;
  enum ib_mtu path_mtu;
  __u32 dest_qp_num;
  int qp_access_flags;
  __u8 timeout, retry_cnt, rnr_retry;
  __u32 port_num;
} KERNEL_TYPE;

enum ib_wr_opcode { IB_WR_RDMA_WRITE = 0, IB_WR_RDMA_WRITE_WITH_IMM = 1, IB_WR_SEND,
                    IB_WR_SEND_WITH_IMM, IB_WR_RDMA_READ, IB_WR_ATOMIC_CMP_AND_SWP,
                    IB_WR_ATOMIC_FETCH_AND_ADD,
                    IB_WR_LOCAL_INV = 7, IB_WR_SEND_WITH_INV = 9, IB_WR_RDMA_READ_WITH_INV = 11,
                    IB_WR_REG_MR = 0x20 };
enum { IB_SEND_SIGNALED = 2, IB_SEND_INLINE = 8 };
struct ib_sge { __u32 length, lkey; } KERNEL_TYPE;
struct ib_send_wr {
  struct ib_send_wr* next;
  __u64 wr_id;
  struct ib_sge* sg_list;
  int num_sge;
  enum ib_wr_opcode opcode;
  int send_flags;
  union { __u32 invalidate_rkey; } ex;
} KERNEL_TYPE;
struct ib_rdma_wr { __u32 rkey; } KERNEL_TYPE;
struct ib_reg_wr { struct ib_mr* mr; __u32 key; int access; } KERNEL_TYPE;
struct ib_recv_wr {
  struct ib_recv_wr* next;
  __u64 wr_id;
  struct ib_sge* sg_list;
  int num_sge;
} KERNEL_TYPE;

enum ib_wc_status { IB_WC_SUCCESS = 0, IB_WC_LOC_QP_OP_ERR = 2, IB_WC_LOC_PROT_ERR = 4,
                    IB_WC_WR_FLUSH_ERR, IB_WC_REM_INV_REQ_ERR = 9 };
enum ib_wc_opcode { IB_WC_RECV = 128 };
enum { IB_WC_WITH_INVALIDATE = 4 };
struct ib_wc {
  __u64 wr_id;
  enum ib_wc_status status;
  enum ib_wc_opcode opcode;
  __u32 vendor_err, byte_len;
  struct ib_qp* qp;
  union { __u32 invalidate_rkey; } ex;
  int wc_flags;
} KERNEL_TYPE;
// clang-format on
