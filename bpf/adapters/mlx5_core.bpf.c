// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The commands of a ConnectX. Their buffers are big-endian, and need no types.
#include "bpf/adapters/firmware.h"

// clang-format off
struct mlx5_core_dev { struct pci_dev* pdev; } KERNEL_TYPE;
struct mlx5_cmd { int mode; } KERNEL_TYPE;
struct mlx5_cmd_work_ent {
  void* uout;
  struct mlx5_cmd* cmd;
  struct work_struct work;
} KERNEL_TYPE;

struct command_in { __be16 opcode, uid; };
struct command_out { __u8 status; __be32 syndrome; };
struct wait { __u64 began_ns, waited_ns; };
// clang-format on

// By the buffer for the answer, which is all that the caller and the worker have in common.
MAP(waits, LRU_HASH, __u64, struct wait, 1024);

// Its exported callers are inlined into each other in some builds. A command with a callback is
// only begun here, and is left out.
ENTER(mlx5_command) {
  if (ARG(6, __u64)) return remember(p, (struct rt_pending){{0, true}});
  struct mlx5_core_dev* dev = ARG(1, struct mlx5_core_dev*);
  __u64 out = ARG(4, __u64);
  struct command_in in = {};
  bpf_probe_read_kernel(&in, sizeof(in), ARG(2, void*));
  send_command(p, RDMA_DRIVER_MLX5, bpf_core_field_exists(dev->pdev) ? READ(dev, pdev) : NULL,
               bpf_ntohs(in.opcode), in.uid);
  struct wait wait = {bpf_ktime_get_ns()};
  bpf_map_update_elem(&waits, &out, &wait, BPF_ANY);
  remember(p, (struct rt_pending){{out}});
}

LEAVE(mlx5_command) {
  struct rt_pending call = {};
  struct command_out out = {};
  int result = RETURNED(int);
  if (!recall(p, &call) || call.args[1]) return;
  if (result != -ETIMEDOUT && result != -ECANCELED && result != -ENXIO)
    bpf_probe_read_kernel(&out, sizeof(out), (void*)call.args[0]);
  // The function succeeds if the command was delivered, whatever the firmware made of it.
  if (!result && out.status) result = -EREMOTEIO;
  struct wait* wait = bpf_map_lookup_elem(&waits, &call.args[0]);
  send_answer(p, result, out.status, out.status ? bpf_ntohl(out.syndrome) : 0,
              wait ? wait->waited_ns : 0);
  bpf_map_delete_elem(&waits, &call.args[0]);
}

enum { CMD_MODE_POLLING };

// The worker waits for a free slot, rings the doorbell and returns, unless it has to poll.
ENTER(mlx5_command_slot) {
  struct mlx5_cmd_work_ent* entry = CONTAINER(ARG(1, __u64), struct mlx5_cmd_work_ent, work);
  bool polls = READ(entry, cmd, mode) == CMD_MODE_POLLING;
  remember(p, (struct rt_pending){{polls ? 0 : (__u64)READ(entry, uout), bpf_ktime_get_ns()}});
}

LEAVE(mlx5_command_slot) {
  struct rt_pending call;
  if (!recall(p, &call)) return;
  struct wait* wait = bpf_map_lookup_elem(&waits, &call.args[0]);
  // The caller may have got its answer already, and use the buffer for its next command.
  if (wait && wait->began_ns <= call.args[1]) wait->waited_ns = bpf_ktime_get_ns() - wait->began_ns;
}
