// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/activity.h"

#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

constexpr size_t kMaxListed = 1024;

}  // namespace

Activity::Activity(Feed& feed, Objects& objects, Sessions& sessions) {
  feed.on<event::Qp>([this, &objects](const event::Qp& e) {
    const QpPtr qp = objects.qp(e.qp);
    Use* use = use_of(*qp);
    // The inventory can list one whose birth was just seen.
    if (use == nullptr || !counted_.try_emplace(e.qp).second) return;
    ++use->qps;
    ++use->live_qps;
  });
  objects.on_qp_death([this](const QpPtr& qp) {
    if (counted_.erase(qp->address) == 0) return;
    Use& use = use_of(qp->owner);
    use.live_qps -= use.live_qps == 0 ? 0 : 1;
    use.last_qp_death = *qp->died;
  });
  feed.on_gap([this](const event::Cut&) {
    counted_.clear();
    for (auto& [owner, use] : consumers_) use.live_qps = 0;
  });
  feed.on<event::QpCounts>([this, &objects](const event::QpCounts& e) {
    if (const QpPtr qp = objects.qp(e.qp)) count(*qp, e);
  });
  feed.on_return({Hook::modify_qp}, [this](Call& call) {
    const auto* args = call.args<event::ModifyQp>();
    if (args == nullptr || !call.qp || call.qp->existing || call.qp->connection ||
        (args->mask & kernel::kAttrState) == 0)
      return;
    if (Use* use = use_of(*call.qp))
      use->connected_without_cm |= call.qp->type == kernel::kRc && args->state == kernel::kRtr;
  });
  // These may fail before there is a QP.
  feed.on_entry({Hook::cm_resolve_addr, Hook::cm_bind}, [this](Call& call) {
    if (call.connection) use_of(call.connection->owner);
  });
  feed.on_entry({Hook::op_reg_user_mr}, [this, &objects](Call& call) {
    if (const auto pd = objects.pd(call.object())) use_of(pd->owner);
  });
  sessions.opened.listen([this](const SessionPtr& session) { note_session(session->name); });
}

void Activity::note_session(const std::string& name) {
  if (sessions_.size() < kMaxListed) sessions_.insert(name);
}

Activity::Use* Activity::use_of(const Qp& qp) {
  return serves_its_device(qp) ? nullptr : &use_of(qp.owner);
}

Activity::Use& Activity::use_of(const Owner& owner) {
  const bool listed =
      owner.pid == 0 || consumers_.size() < kMaxListed || consumers_.contains(owner);
  return consumers_[listed ? owner : Owner{kManyProcesses, "other processes"}];
}

void Activity::count(const Qp& qp, const event::QpCounts& counts) {
  const auto before = counted_.find(qp.address);
  if (before == counted_.end() || counts.of_rings != 0) return;
  auto& [sends, receives] = before->second;
  sends_ += counts.signaled_sends - std::min<uint64_t>(counts.signaled_sends, sends);
  receives_ += counts.recvs - std::min<uint64_t>(counts.recvs, receives);
  before->second = {counts.signaled_sends, counts.recvs};
}

}  // namespace rdmatrace
