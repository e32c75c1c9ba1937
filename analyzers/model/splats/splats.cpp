// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/splats/splats.h"

#include <algorithm>

#include "analyzers/model/splats/code_owners.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

bool is_worth_keeping(const Splat& splat) {
  return !splat.locks.empty() || splat.sort == Splat::Sort::hung ||
         (splat.is_blocked_task() &&
          first_frame(splat.frames, CodeOwner::Part::neighbour) != nullptr);
}

}  // namespace

Splats::Splats(Feed& feed, const Recording& recording, LogLines& log, const Lives& lives,
               SourceLines& sources)
    : feed_(feed), recording_(recording), lives_(lives), sources_(sources) {
  log.heard.listen([this](const LogLine& line) { read(line); });
}

void Splats::read(const LogLine& line) {
  if (const SplatPtr splat = reader_.read(line)) begin(splat, line);
  if (!open_ || reader_.open() != open_->splat.get()) return;
  const Splat& splat = *open_->splat;
  if (is_of_stack(line.kind)) sources_.want(splat);
  // The registers are complete when the stack begins.
  const bool has_news = line.kind == Message::Kind::call_trace || line.has("object") ||
                        line.has("size") || line.has("address");
  if (has_news && !recording_.is_log() && splat.sort < Splat::Sort::hung) match_addresses();
}

void Splats::begin(const SplatPtr& splat, const LogLine& line) {
  open_ = std::make_shared<SeenSplat>(SeenSplat{splat, line});
  for (const auto& [context, calls] : feed_.threads()) {
    for (const Call& call : calls) {
      const uint32_t thread = call.header().tid;
      if (call.seen_outside || (splat->sort == Splat::Sort::hung && thread != splat->thread()))
        continue;
      if (call.operation) open_->operations[thread] = call.operation;
      open_->open_calls.push_back({call.begin, thread, call.header().function, call.header().call,
                                   call.object(), call.qp ? call.qp->address : 0});
    }
  }
  if (splat->sort != Splat::Sort::hung) began(open_);
  if (splat->sort != Splat::Sort::hung && splat->sort != Splat::Sort::headless) return;
  // The middle makes way: the first tells most, and the last is still true.
  constexpr size_t kMaxSleepers = 4096;
  if (!sleepers_.empty() && !is_worth_keeping(*sleepers_.back()->splat)) sleepers_.pop_back();
  if (sleepers_.size() == kMaxSleepers) sleepers_.erase(sleepers_.end() - 64);
  sleepers_.push_back(open_);
}

void Splats::match_addresses() {
  using By = SeenSplat::Match::By;
  // No structure of ours has its members further from the part that the trace knows.
  constexpr uint64_t kLargest = 2048;
  const Splat& splat = *open_->splat;
  const Address object = splat.address("object").value_or(0);
  const uint64_t size = object == 0 ? 0 : parse_number<uint64_t>(splat.value("size")).value_or(1);
  const Address bad = object != 0 ? 0 : splat.address("address").value_or(0);
  const auto register_with = [&](Address address) {
    return std::find_if(splat.registers.begin(), splat.registers.end(),
                        [&](const auto& entry) { return entry.second == address; });
  };
  const auto how = [&](Address address) -> std::optional<By> {
    if (address - object < size) return By::report;
    if (bad - address < kLargest) return By::address;
    return register_with(address) == splat.registers.end() ? std::nullopt
                                                           : std::optional(By::register_value);
  };
  std::vector<SeenSplat::Match> matches;
  for (auto& [address, life] : lives_.find([&](Address one) { return how(one).has_value(); })) {
    const By by = *how(address);
    matches.push_back({std::move(life), by, address,
                       by == By::register_value ? register_with(address)->first : 0});
  }
  // The dead say more than the living, and the nearest below a bad address more than the others.
  std::sort(matches.begin(), matches.end(), [](const auto& a, const auto& b) {
    const auto rank = [](const SeenSplat::Match& match) {
      return std::tuple(match.by, match.by == By::address ? ~match.address : 0, !match.life.death,
                        match.life.death ? -match.life.death->time : Time(), match.address);
    };
    return rank(a) < rank(b);
  });
  open_->matches = std::move(matches);
}

std::vector<SeenSplatPtr> Splats::blocked_tasks() const {
  std::vector<SeenSplatPtr> tasks;
  std::copy_if(sleepers_.begin(), sleepers_.end(), std::back_inserter(tasks), [](const auto& seen) {
    const Splat& splat = *seen->splat;
    // sysrq-t lists the idle too.
    return splat.sort == Splat::Sort::hung ||
           (splat.is_blocked_task() && (!splat.has("state") || splat.value("state") == "D"));
  });
  return tasks;
}

std::vector<Splat::Lock> Splats::locks_of(uint32_t thread, Time time) const {
  std::vector<Splat::Lock> locks;
  auto seen = std::partition_point(sleepers_.begin(), sleepers_.end(),
                                   [&](const SeenSplatPtr& one) { return one->line.time < time; });
  constexpr ptrdiff_t kMaxBetween = 64;
  const auto end = seen + std::min(kMaxBetween, sleepers_.end() - seen);
  for (; thread != 0 && locks.empty() && seen != end &&
         (*seen)->line.time - time < std::chrono::seconds(10);
       ++seen) {
    const auto& listed = (*seen)->splat->locks;
    std::copy_if(listed.begin(), listed.end(), std::back_inserter(locks),
                 [&](const Splat::Lock& lock) { return lock.thread == thread; });
  }
  return locks;
}

}  // namespace rdmatrace
