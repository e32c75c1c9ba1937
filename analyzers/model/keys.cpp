// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/keys.h"

#include <algorithm>
#include <tuple>

namespace rdmatrace {
namespace {

// Older kernels leave the rkey of an MR without remote rights at 0.
uint32_t key_of(const Mr& mr) { return mr.rkey != 0 ? mr.rkey : mr.lkey; }

}  // namespace

Keys::Keys(Feed& feed, Objects& objects) : objects_(objects) {
  objects.on_mr_death([this](const MrPtr& mr) { retire(mr); });
  feed.on_return({Hook::op_reg_user_mr}, [this](Call& call) {
    const auto* args = call.args<event::RegMr>();
    if (granted_.size() > 4096) granted_.clear();
    if (args != nullptr && call.returned != 0) granted_[call.returned] = args->access;
  });
  feed.on<event::Mr>([this](const event::Mr& e) {
    const auto granted = e.pid == 0 ? decltype(granted_)::node_type() : granted_.extract(e.mr);
    if (const MrPtr mr = granted ? objects_.mr(e.mr) : nullptr) mr->access = granted.mapped();
    const MrPtr listed = ranges_ ? objects_.mr(e.mr) : nullptr;
    if (listed && listed->owner.pid != 0) ranges_->add(listed);
  });
  feed.on_gap([this](const event::Cut&) { ranges_.reset(); });
  objects.on_device_death([this](const DevicePtr&) { ranges_.reset(); });
  // A test's own keys are all in its excerpt.
  feed.on<event::Cut>(
      [this](const event::Cut& e) { forgot_some_ |= e.reason != RT_CUT_TEST && e.events != 0; });
  feed.on_return({Hook::op_rereg_user_mr}, [this](Call& call) { apply_rereg(call); });
  feed.on_return({Hook::op_dereg_mr}, [this](Call& call) { note_revocation(call); });
  feed.on<event::KeyStep>([this](const event::KeyStep& e) {
    std::vector<event::KeyStep>& steps = sent_ahead_[e.header.cpu];
    // An MR's steps come in time order, so anything else starts a new sending.
    if (!steps.empty() && (steps.back().mr != e.mr || steps.back().at_ns >= e.at_ns)) steps.clear();
    steps.push_back(e);
  });
  const auto claim_steps = [this](const auto& error) {
    steps_.clear();
    const auto sent = sent_ahead_.find(error.header.cpu);
    if (sent == sent_ahead_.end() || sent->second.back().header.hook != error.header.hook) return;
    steps_ = std::move(sent->second);
    sent_ahead_.erase(sent);
  };
  feed.on<event::Nak>(claim_steps);
  feed.on<event::Invalidate>(claim_steps);
  feed.on<event::Completion>(claim_steps);
}

void Keys::apply_rereg(const Call& call) {
  const auto* args = call.args<event::ReregMr>();
  const MrPtr mr = objects_.mr(call.object());
  const bool wrapped = call.parent != nullptr && call.parent->hook == call.hook;
  if (args == nullptr || !mr || call.result != 0 || wrapped) return;
  const bool new_rights = (args->changes & kernel::kReregAccess) != 0;
  if (call.returned != 0) {
    mr->replaced = true;
    if (new_rights || mr->access) granted_[call.returned] = new_rights ? args->access : *mr->access;
    return;
  }
  if (mr->reregs.size() == 16) mr->reregs.erase(mr->reregs.begin());
  mr->reregs.push_back({call.end, args->changes, mr->access});
  note_change({mr, call.end, false});
  if (new_rights) mr->access = args->access;
  if ((args->changes & kernel::kReregTranslation) != 0) {
    const bool indexed = ranges_ && mr->owner.pid != 0;
    if (indexed) ranges_->remove(mr);
    mr->iova = args->iova;
    mr->length = args->length;
    if (indexed) ranges_->add(mr);
  }
}

void Keys::retire(const MrPtr& mr) {
  if (mr->owner.pid == 0) return;
  if (ranges_) ranges_->remove(mr);
  retired_[{mr->device.get(), key_of(*mr)}] = mr;
  retired_order_.push_back(mr);
  note_change({mr, *mr->died, true});
  if (retired_order_.size() <= kMaxRetired) return;
  const MrPtr& oldest = retired_order_.front();
  const auto entry = retired_.find({oldest->device.get(), key_of(*oldest)});
  if (entry != retired_.end() && entry->second == oldest) retired_.erase(entry);
  retired_order_.pop_front();
  forgot_some_ = true;
}

void Keys::note_revocation(const Call& call) {
  constexpr ptrdiff_t kMaxAtOnce = 64;
  const auto oldest = changes_.rbegin() + std::min(kMaxAtOnce, std::ssize(changes_));
  const auto change = std::find_if(changes_.rbegin(), oldest, [&](const Change& one) {
    return one.died && one.mr->address == call.object();
  });
  if (change != oldest && !change->mr->revoked) change->mr->revoked = call.end;
}

void Keys::note_change(Change change) {
  constexpr size_t kMaxChanges = 1024;
  if (changes_.size() == kMaxChanges) changes_.pop_front();
  changes_.push_back(std::move(change));
}

std::vector<Keys::Change> Keys::changes_since(const Device& device, Address pd, Time since) const {
  constexpr size_t kMaxSuspects = 8;
  std::vector<Change> found;
  for (auto change = changes_.rbegin();
       change != changes_.rend() && change->time >= since && found.size() < kMaxSuspects;
       ++change) {
    if (change->mr->device.get() == &device && change->mr->pd == pd) found.push_back(*change);
  }
  return found;
}

MrPtr Keys::retired(const Device& device, uint32_t key) const {
  const auto found = retired_.find({&device, key});
  return found == retired_.end() ? nullptr : found->second;
}

MrPtr Keys::covering(const Device& device, Address pd, uint64_t iova, uint64_t length) const {
  if (!ranges_) {
    ranges_.emplace();
    for (const auto& [address, mr] : objects_.mrs()) {
      if (mr->owner.pid != 0) ranges_->add(mr);
    }
  }
  return ranges_->covering(device, pd, iova, length);
}

}  // namespace rdmatrace
