// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What blktests, the block layer, the IOMMUs and the RDMA core write.
#include "logs/splats/reader.h"
#include "traces/events/test_marker.h"

namespace rdmatrace {
namespace {

using Kind = Message::Kind;

// clang-format off
constexpr auto kWordings = std::to_array<Wording>({
    {Kind::io_error, "blk_update_request: I/O error, dev {disk:w}, sector {}"},  // 5.10
    {Kind::io_error, "I/O error, dev {disk:w}, sector {}"},
    {Kind::pool_failed, "rdma_rw_init_mrs: failed to allocated {size:d} MRs", Wording::rdma, "side=target,function=rdma_rw_init_mrs"},
    {Kind::pool_failed, "rdma_rw_init_mrs: failed to allocated {size:d} SIG MRs", Wording::rdma, "side=target,function=rdma_rw_init_mrs,integrity=1"},
    {Kind::link_down, "{device:w}: Port: {port:d} Link DOWN", Wording::rdma},  // 7.2
    {Kind::link_up, "{device:w}: Port: {port:d} Link ACTIVE", Wording::rdma},  // 7.2
    {Kind::overdue, "cm_destroy_id_wait_timeout: cm_id={id:w} timed out. state {:d} -> {:d}, refcnt={references:d}", Wording::rdma},  // 6.12, 7.2
    {Kind::leaks_counted, "kmemleak: {:d} new suspected memory leaks {}"},
    {Kind::call_failed, "__ib_cache_gid_add: unable to add gid {:w} error={result:d}", Wording::rdma,
     "function=adding a GID,effect=the port lacks that GID and RoCE will not work with it"},
    {Kind::dma_fault, "{driver:w} {adapter:w}: AMD-Vi: Event logged [IO_PAGE_FAULT {}address={address:w} {}"},
    {Kind::dma_fault, "DMAR: [DMA {access:w}{}Request device [{adapter:w}] {}fault addr {address:w} {}"},
    {Kind::dma_fault, "arm-smmu-v3 {:w}: event: {:w} client: {adapter:w} {}iova: {address:w} {}"},  // 7.2
    {Kind::release, "Linux version {release:w} {}"},
    {Kind::release, "CPU: {:d} {}PID: {:d} Comm: {release} #{}"},
    {Kind::release, "CPU: {:d} {}PID: {:d} Comm: {:w}"},
    {Kind::release, "Tainted: {:w} {release} #{}"},
    {Kind::release, "Not tainted {release:w} #{}"},
});
// clang-format on

}  // namespace

const WordingTable& core_wordings() {
  static const std::string marker = std::string(kTestMarkerStart) + "{test:w} at {}";
  static const auto rows = [] {
    std::vector<Wording> all{{Kind::test_start, marker}};
    for (const Wording& wording : kWordings) all.push_back(wording);
    all.insert(all.end(), splat_wordings().begin(), splat_wordings().end());
    return all;
  }();
  static const WordingTable table{rows,
                                  "rdma|infiniband|ib_|iw_|bnxt|scsi host|I/O error|MR pool|QP"};
  return table;
}

}  // namespace rdmatrace
