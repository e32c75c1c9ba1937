// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/splats/code_owners.h"

#include <algorithm>

#include "analyzers/model/plugins.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

using CodePart = CodeOwner::Part;

// The drivers that have no folder, and that their names do not give away.
constexpr std::string_view kOtherDrivers =
    "hfi1 rdmavt qedr efa erdma ocrdma vmw_pvrdma usnic_verbs i40iw opa_vnic rnbd_client "
    "rnbd_server";
constexpr std::string_view kRdmaFunctions =
    "ib_ rdma_ cma_ ucma_ iw_cm iwpm_ iwcm_ cm_ uverbs_ uobj_ hfi1_ rvt_ hns_roce_ qedr_ efa_ "
    "erdma_ mana_ib_ rnbd_ destroy_hw_idr_uobject alloc_gid_entry add_client_context "
    "remove_client_context";
constexpr std::string_view kHelpers =
    "dump_stack dump_backtrace show_stack show_regs show_trace warn report_bug handle_bug exc_ "
    "asm_ die page_fault_oops do_user_addr_fault do_trap do_error_trap panic vpanic check_panic "
    "kasan asan print_ check_memory_region check_slab kfence ubsan kcsan stack_trace save_stack "
    "set_track poison_slab lock_ lockdep check_noncircular check_prev check_irq_usage "
    "validate_chain valid_state check_deadlock fs_reclaim crc32 mark_ register_lock_class "
    "assign_lock_key raw_spin raw_read raw_write do_raw_ "
    "spin_ queued_ native_queued pv_queued mutex_ rt_mutex down_ up_read up_write rwsem might_ "
    "refcount kref_ list_ kfree kvfree vfree kmem kmalloc kvmalloc kzalloc kcalloc krealloc "
    "kmemdup kstrdup kvasprintf kasprintf vmalloc slab_ cache_free free_pages alloc_pages "
    "alloc_frozen get_free_pages pcpu_alloc create_object memcpy memset memmove memcmp strlen "
    "strnlen strcmp strncpy strscpy fortify flush_work start_flush cancel_work cancel_delayed "
    "check_flush touch_w drain_workqueue destroy_workqueue queue_work queue_delayed insert_work "
    "schedule io_schedule switch_to context_switch wait_for_ do_wait_for msleep usleep_ debug_ "
    "xa_ xas_ idr_ ida_ kobject_ kernfs_ sysfs_warn sysfs_create dma_ add_dma_entry check_unmap "
    "local_bh_ complete swake_ wake_up try_to_wake timer_delete del_timer rtnl_lock "
    "synchronize_ rcu_ nmi_ sched_show trigger_ sysvec_ irq_exit hrtimer_ tick_ "
    "update_process_times watchdog_timer instrument_ atomic_ bitmap_ find_first find_next "
    "trace_hardirqs trace_clock pfx_";

bool is_among(std::string_view word, std::string_view words) {
  const auto all = split(words, " ");
  return std::find(all.begin(), all.end(), word) != all.end();
}

bool has_name_of_rdma(std::string_view module) {
  return module.starts_with("ib_") || module.starts_with("iw_") || module.starts_with("rdma_") ||
         module.starts_with("hns_roce") || module.ends_with("_ib") || module.ends_with("_rdma") ||
         is_among(module, kOtherDrivers) || is_driver_module(module) ||
         !role_of_module(module).empty();
}

CodeOwner owner_of_module(const Frame& frame) {
  for (const Protocol* protocol : all_protocols()) {
    if (is_among(frame.module, protocol->neighbours)) {
      // Some modules have all their transports within.
      const bool own = frame.starts_like(protocol->function_prefixes);
      const bool of_target = contains(frame.module, "target_");
      return {own ? CodePart::rdma : CodePart::neighbour, frame.module,
              of_target                        ? "target-devel@vger.kernel.org"
              : contains(frame.module, "scsi") ? "linux-scsi@vger.kernel.org"
                                               : protocol->mailing_list};
    }
  }
  if (const Protocol* protocol = protocol_of_module(frame.module))
    return {CodePart::rdma, frame.module, protocol->mailing_list};
  if (has_name_of_rdma(frame.module)) return {CodePart::rdma, frame.module, kRdmaMailingList};
  for (const Driver* driver : all_drivers()) {
    if (is_among(frame.module, driver->neighbours))
      return {CodePart::neighbour, frame.module, "netdev@vger.kernel.org"};
  }
  return {CodePart::other, frame.module};
}

}  // namespace

CodeOwner owner_of(const Frame& frame) {
  if (!frame.module.empty()) return owner_of_module(frame);
  for (const Protocol* protocol : all_protocols()) {
    if (frame.starts_like(protocol->function_prefixes))
      return {CodePart::rdma, std::string(protocol->title), protocol->mailing_list};
  }
  for (const Driver* driver : all_drivers()) {
    if (frame.starts_like(driver->function_prefixes))
      return {CodePart::rdma, std::string(driver->module), kRdmaMailingList};
  }
  if (frame.starts_like(kRdmaFunctions) || contains(frame.file, "drivers/infiniband/"))
    return {CodePart::rdma, "RDMA", kRdmaMailingList};
  return {frame.starts_like(kHelpers) ? CodePart::helper : CodePart::other};
}

const Frame* first_frame(const Frames& frames, CodePart least) {
  const auto found = std::find_if(frames.begin(), frames.end(), [&](const Frame& frame) {
    const CodePart part = owner_of(frame).part;
    return part >= least && part != CodePart::helper;
  });
  return found == frames.end() ? nullptr : &*found;
}

Frames trusted_frames(const Frames& frames) {
  Frames trusted;
  std::copy_if(frames.begin(), frames.end(), std::back_inserter(trusted),
               [](const Frame& frame) { return !frame.guessed; });
  // Only a kernel without an unwinder doubts them all.
  return trusted.size() <= 1 && first_frame(trusted, CodePart::rdma) == nullptr ? frames : trusted;
}

}  // namespace rdmatrace
