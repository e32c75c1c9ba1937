// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// QPs, CQs or MRs outlived their owner, or grow from loop to loop.
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/findings/splats/memory_leaks.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

struct Leaked {
  std::shared_ptr<const Resource> object;
  std::string_view kind;
  uint32_t qp_num = 0;
};

struct Leak {
  Time time;
  std::string_view how;
  std::string outlived;
  std::vector<Leaked> objects;
  // Later deaths acquit, unless the owner was gone for good.
  bool final = false;
};

// Each of these sets a session's channels up anew.
std::vector<Hook> loop_hooks() {
  using Kind = Operation::Kind;
  std::vector<Hook> hooks;
  for (const Protocol* protocol : all_protocols()) {
    for (const OperationRoot& root : protocol->operations) {
      if (root.kind == Kind::connect || root.kind == Kind::reset || root.kind == Kind::reconnect ||
          root.kind == Kind::rebuild)
        hooks.push_back(root.hook);
    }
  }
  return hooks;
}

class ResourceLeak : public Check {
 public:
  explicit ResourceLeak(Model& model)
      : model_(model), leaks_(model, [this](Conclusion& conclusion, const Leak& leak) {
          std::set<const Resource*> reported;
          explain(conclusion, leak, reported);
        }) {
    model.feed.on<event::Module>([this](const event::Module& e) {
      const Owner module{0, std::string(text_of(e.name))};
      if (e.change != RT_MODULE_UNLOADED) return;
      note("module-unloaded", "the module " + module.name, true,
           [&](const Resource& object) { return object.owner == module; });
    });
    model.objects.on_device_death([this](const DevicePtr& device) {
      note("device-removed", "the device " + device->name, true, [&](const Resource& object) {
        return object.device == device && !is_drivers_own(object);
      });
    });
    model.sessions.closed.listen([this](const SessionPtr& session) {
      std::set<const Resource*> left;
      for (const auto& [address, qp] : model_.objects.qps()) {
        if (qp->channel && qp->channel->session == session) left.insert(qp.get());
      }
      if (left.empty()) return;
      note("controller-deleted", session->name, false,
           [&](const Resource& object) { return left.contains(&object); });
    });
    model.objects.on_qp_death([this](const QpPtr& qp) {
      if (qp->pool_mrs == 0) return;
      note("qp-destroyed", qp_text(*qp), false, [&](const Resource& object) {
        const MrPtr mr = model_.objects.mr(object.address);
        return mr && mr->pool_qp == qp;
      });
    });
    model.feed.on_gap([this](const event::Cut&) { loops_.clear(); });
    model.feed.on_entry(loop_hooks(), [this](Call& call) {
      constexpr size_t kMaxLoops = 65536;
      if (loops_.size() == kMaxLoops) loops_.pop_front();
      loops_.push_back(call.begin);
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::object_add, Hook::object_del, Hook::device_gone});
    // A lost death would look just like a leak.
    const bool complete = conclusion.doubt().empty();
    memory_.conclude(conclusion);
    if (!complete) return;
    std::set<const Resource*> reported;
    leaks_.conclude(conclusion,
                    [&](Conclusion&, const Leak& leak) { explain(conclusion, leak, reported); });
    for (const Leak& leak : growth()) explain(conclusion, leak, reported);
  }

 private:
  template <typename Wanted>
  std::vector<Leaked> live_objects(Wanted wanted) const {
    std::vector<Leaked> objects;
    for (const auto& [address, qp] : model_.objects.qps()) {
      if (wanted(*qp)) objects.push_back({qp, "QP", qp->qp_num});
    }
    for (const auto& [address, cq] : model_.objects.cqs()) {
      if (!cq->shared && wanted(*cq)) objects.push_back({cq, "CQ"});
    }
    for (const auto& [address, mr] : model_.objects.mrs()) {
      if (wanted(*mr)) objects.push_back({mr, "MR"});
    }
    std::sort(objects.begin(), objects.end(), [](const Leaked& a, const Leaked& b) {
      return std::pair(a.object->born, a.object->address) <
             std::pair(b.object->born, b.object->address);
    });
    return objects;
  }

  template <typename Wanted>
  void note(std::string_view how, std::string outlived, bool final, Wanted wanted) {
    std::vector<Leaked> objects = live_objects(wanted);
    if (!objects.empty())
      leaks_.add({model_.feed.now(), how, std::move(outlived), std::move(objects), final});
  }

  // Queues that are connected have a reason to live, and so have their pools and CQs.
  std::set<const Resource*> in_service() const {
    std::set<const Resource*> serving;
    for (const auto& [address, qp] : model_.objects.qps()) {
      const uint32_t state = qp->state.value_or(kernel::kRts);
      const bool connected = qp->connection ? !qp->connection->taken_down
                                            : state != kernel::kReset && state != kernel::kErr;
      if (connected) serving.insert({qp.get(), qp->send_cq.get(), qp->recv_cq.get()});
    }
    return serving;
  }

  // A module's objects that were left over in most loops. The last two loops may still be in use.
  std::vector<Leak> growth() const {
    constexpr size_t kMinLoops = 3;
    if (loops_.size() < kMinLoops + 2) return {};
    const Time until = loops_[loops_.size() - 2];
    const std::set<const Resource*> serving = in_service();
    std::map<Owner, Leak> by_owner;
    std::map<Owner, std::set<size_t>> loops;
    for (Leaked& leaked : live_objects([&](const Resource& object) {
           return object.owner.pid == 0 && !object.existing && object.born >= loops_.front() &&
                  object.born < until && !serving.contains(&object);
         })) {
      const MrPtr mr = model_.objects.mr(leaked.object->address);
      if (mr && (mr->pool_qp ? serving.contains(mr->pool_qp.get())
                             : serving_pd(serving, mr->pd, mr->born)))
        continue;
      const Owner& owner = leaked.object->owner;
      loops[owner].insert(std::upper_bound(loops_.begin(), loops_.end(), leaked.object->born) -
                          loops_.begin());
      by_owner[owner].objects.push_back(std::move(leaked));
    }
    std::vector<Leak> leaks;
    for (auto& [owner, leak] : by_owner) {
      if (loops[owner].size() < kMinLoops) continue;
      leaks.push_back({model_.feed.now(), "growth", counted(loops[owner].size(), "loop"),
                       std::move(leak.objects)});
    }
    return leaks;
  }

  // An MR outside the core's pools, as some protocols have them, may serve any older connected QP
  // of its PD.
  bool serving_pd(const std::set<const Resource*>& serving, Address pd, Time born) const {
    return std::any_of(
        model_.objects.qps().begin(), model_.objects.qps().end(), [&](const auto& entry) {
          const Qp& qp = *entry.second;
          return qp.pd == pd && serving.contains(&qp) && qp.born <= born && !qp.channel;
        });
  }

  // Growth rests on the loops that left something over, and on the last two.
  void add_spans(Finding& finding, const Leak& leak) const {
    const bool growth = leak.how == "growth";
    std::set<Time> times;
    for (const Leaked& leaked : leak.objects) {
      const Time born = leaked.object->born;
      if (times.empty() || born - *times.rbegin() > std::chrono::milliseconds(10))
        times.insert(born);
      if (growth) times.insert(*std::prev(std::upper_bound(loops_.begin(), loops_.end(), born)));
    }
    if (growth) times.insert(loops_.end() - 2, loops_.end());
    for (const Time time : times) finding.spans.emplace_back(time, time);
  }

  void explain(Conclusion& conclusion, Leak leak, std::set<const Resource*>& reported) const {
    std::erase_if(leak.objects, [&](const Leaked& leaked) {
      return (!leak.final && leaked.object->died) || !reported.insert(leaked.object.get()).second;
    });
    if (leak.objects.empty()) return;
    std::map<std::string_view, uint64_t> counts;
    for (const Leaked& leaked : leak.objects) ++counts[leaked.kind];
    std::vector<std::string> parts;
    for (const std::string_view kind : {"QP", "CQ", "MR"}) {
      if (counts[kind] != 0) parts.push_back(counted(counts[kind], kind));
    }
    const Resource& first = *leak.objects.front().object;
    const std::string what = fmt::format("{} of {}", fmt::join(parts, ", "), first.owner.name);
    Finding& finding = conclusion.add(
        leak.how == "growth" ? fmt::format("{} were left over from {}", what, leak.outlived)
                             : fmt::format("{} outlived {}", what, leak.outlived),
        leak.time, leak.time, first.born);
    add_spans(finding, leak);
    finding.severity = Severity::warning;
    finding.signature = first.owner.name;
    finding.weight = static_cast<int64_t>(leak.objects.size());
    finding.facts = {{"how", leak.how},        {"owner", first.owner.name},
                     {"pid", first.owner.pid}, {"device", first.device->name},
                     {"qps", counts["QP"]},    {"cqs", counts["CQ"]},
                     {"mrs", counts["MR"]},    {"objects", Value::array()}};
    finding.say(fmt::format("Created by {} on {}; the oldest:", owner_text(first.owner),
                            first.device->name));
    for (const Leaked& leaked :
         std::span(leak.objects).first(std::min<size_t>(leak.objects.size(), 8))) {
      const Resource& object = *leaked.object;
      const std::string function = model_.recording.symbol(object.creator_function).name;
      const std::string label =
          leaked.kind == "QP" ? std::to_string(leaked.qp_num) : hex(object.address);
      finding.facts["objects"].push_back({{"kind", leaked.kind},
                                          {"address", hex(object.address)},
                                          {"created_in", function},
                                          {"tid", object.creator_tid}});
      finding.details.push_back(
          {Detail::Style::frame,
           object.existing ? fmt::format("{} {}, older than the recording", leaked.kind, label)
                           : fmt::format("{} {} at {:.3f} s by tid {}{}", leaked.kind, label,
                                         seconds(object.born - model_.start), object.creator_tid,
                                         function.empty() ? "" : " in " + function)});
    }
    finding.advice =
        fmt::format("look for a path in {} that skips their release.", first.owner.name);
  }

  Model& model_;
  Incidents<Leak> leaks_;
  std::deque<Time> loops_;
  MemoryLeaks memory_{model_};
};

}  // namespace

RT_DEFINE_CHECK(resource_leak, ResourceLeak)

}  // namespace rdmatrace
