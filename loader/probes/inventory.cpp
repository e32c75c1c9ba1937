// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/inventory.h"

#include <bpf/bpf.h>

namespace rdmatrace {
namespace {

bool walk_objects(const BpfObject& core, Address device, uint64_t type,
                  const std::function<void()>& drain) {
  uint64_t index = 0;
  for (unsigned steps = 1;; ++steps) {
    const std::optional<uint32_t> next = core.run("list_objects", {device, type, index});
    if (!next || *next == RT_WALK_FAILED) return false;
    if (*next == RT_WALK_DONE) return true;
    index = *next;
    if (steps % 4 == 0) drain();
  }
}

void post_holders(const BpfObject& core, Address device, const Post& post) {
  const int map = core.map_fd("holders");
  rt_holder_key key{};
  for (const void* previous = nullptr; bpf_map_get_next_key(map, previous, &key) == 0;
       previous = &key) {
    rt_holder_count count{};
    if (key.device != device || bpf_map_lookup_elem(map, &key, &count) != 0) continue;
    Builder<event::Holder> holder;
    holder->device = device;
    holder->pid = key.pid;
    holder->mrs = count.mrs;
    std::memcpy(holder->owner, count.owner, sizeof(count.owner));
    post(std::move(holder));
  }
}

}  // namespace

void query_devices() {
  for (const Path& device : list_directory("/sys/class/infiniband")) read_file(device / "fw_ver");
}

void list_objects(const BpfObject& core, Address device, const std::function<void()>& drain,
                  const Post& post) {
  // The kernel's rdma_restrack_type for PD, CQ, QP and MR: each may refer to those before it.
  bool complete = true;
  for (const uint64_t type : {0, 1, 2, 4}) complete &= walk_objects(core, device, type, drain);
  post_holders(core, device, post);
  Builder<event::Inventory> inventory;
  inventory->device = device;
  inventory->complete = complete ? 1 : 0;
  post(std::move(inventory));
}

void list_connections(const BpfObject& core, const BpfObject& manager, Address device,
                      const std::function<void()>& drain) {
  constexpr uint64_t kCmId = 3;
  walk_objects(core, device, kCmId, drain);
  const int entries = core.map_fd("cm_entries");
  uint64_t entry = 0;
  for (unsigned n = 1; bpf_map_lookup_and_delete_elem(entries, nullptr, &entry) == 0; ++n) {
    manager.run("describe_connection", {entry});
    if (n % 256 == 0) drain();
  }
}

}  // namespace rdmatrace
