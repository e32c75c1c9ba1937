// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A reset, disconnect or QP teardown took too long.
#include <algorithm>

#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/findings/teardown_explanation.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

Duration time_in_rdma(const Operation& operation) {
  Duration sum{};
  for (const auto& [queue, time] : operation.per_queue) sum += time;
  return sum;
}

bool is_rdma_slow(const Operation& operation, Duration slow) {
  return (median_per_queue(operation) >= slow / 5 && time_in_rdma(operation) >= slow * 5 / 2) ||
         std::any_of(operation.costs.begin(), operation.costs.end(), [&](const auto& entry) {
           return is_rdma_step(entry.first) && entry.second.longest >= slow;
         });
}

// The block layer's steps wait for RCU and udev, and take long on any busy machine.
Duration allowance(Hook hook, Duration slow) {
  return step_of(hook).is(Step::says_farewell | Step::awaits_commands) ? slow : slow * 5;
}

// Null if the operation was not slow, or only in its reconnect.
const Cost* find_culprit(const Operation& operation, Duration slow) {
  const bool rdma = is_rdma_slow(operation, slow);
  const Cost* culprit = nullptr;
  for (const auto& [hook, cost] : operation.costs) {
    const bool suspect =
        rdma ? is_rdma_step(hook) : !is_rdma_step(hook) && cost.total >= allowance(hook, slow);
    if (suspect && (culprit == nullptr || cost.total > culprit->total)) culprit = &cost;
  }
  return culprit;
}

// A reconnect that fails takes as long as its timeouts; that is for connect-failed to tell.
bool is_reconnect_slow(const Operation& operation, Duration slow) {
  const bool reconnected =
      operation.session ? operation.session->last_live >= operation.begin : operation.result == 0;
  return reconnected &&
         operation.phase("reconnect") / std::max<uint32_t>(10, operation.queues) >= slow;
}

class SlowTeardown : public Check {
 public:
  SlowTeardown(Model& model, const CheckOptions& options)
      : sessions_(model, explain), single_queues_(model, explain) {
    model.operations.on_end([this, slow = options.slow](const OperationPtr& operation) {
      if (operation->brings_qp_up) return;
      const bool sets_up = operation->kind == Operation::Kind::connect;
      const Cost* culprit = find_culprit(*operation, slow);
      if (culprit == nullptr && (sets_up || !is_reconnect_slow(*operation, slow))) return;
      const bool minor = operation->kind == Operation::Kind::target_release ||
                         operation->kind == Operation::Kind::qp_teardown;
      (minor ? single_queues_ : sessions_).add({operation, culprit});
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::destroy_qp, Hook::drain_qp, Hook::modify_qp, Hook::mr_pool_destroy,
                      Hook::cm_disconnect});
    conclusion.uses(Evidence::teardowns);
    // The same slow call on single queues is the same fault, and no further reset.
    std::map<Hook, std::pair<uint64_t, Duration>> others;
    for (const Slow& slow : sessions_.kept()) {
      if (slow.culprit != nullptr) others[slow.culprit->hook];
    }
    const auto like = [&](const Slow& slow) {
      return slow.culprit == nullptr ? others.end() : others.find(slow.culprit->hook);
    };
    for (const auto& slow : single_queues_.kept()) {
      if (const auto same = like(slow); same != others.end())
        same->second = {same->second.first + 1 + slow.repeats.count,
                        std::max(same->second.second, slow.operation->duration())};
    }
    single_queues_.conclude(conclusion, [&](Conclusion&, const Slow& slow) {
      if (like(slow) == others.end()) explain(conclusion, slow);
    });
    sessions_.conclude(conclusion, [&](Conclusion&, const Slow& slow) {
      Finding& finding = explain_teardown(conclusion, *slow.operation, slow.culprit);
      const auto same = like(slow);
      if (same == others.end() || same->second.first == 0) return;
      finding.consequences.push_back(
          fmt::format("the same call slowed {} elsewhere, such as the target's, by up to {}",
                      counted(same->second.first, "queue"), time_text(same->second.second)));
    });
    for (const Episode& episode : conclusion.episodes()) read_episode(conclusion, episode);
  }

 private:
  struct Slow {
    OperationPtr operation;
    const Cost* culprit;
  };

  static void explain(Conclusion& conclusion, const Slow& slow) {
    explain_teardown(conclusion, *slow.operation, slow.culprit);
  }

  // A log does not part RDMA's time from the block layer's, so the wider of their limits holds.
  static void read_episode(Conclusion& conclusion, const Episode& episode) {
    const std::optional<LoggedTeardown> teardown = logged_teardown(episode);
    if (!teardown || teardown->end == nullptr) return;
    const Duration slow = conclusion.options().slow;
    const int64_t queues = episode.queues.value_or(0);
    const auto& down = teardown->down;
    const bool slow_down = !teardown->farewell.empty() ||
                           (down && teardown->down_is_exact && down->at_least() >= slow * 5 &&
                            down->at_least() / std::max<int64_t>(queues, 1) >= slow / 5);
    if (!slow_down &&
        !(teardown->up && teardown->up->at_least() / std::max<int64_t>(10, queues) >= slow))
      return;
    if (conclusion.is_told(*teardown->end)) return;
    Finding& finding = explain_teardown(conclusion, scene_at(episode, *episode.lines.front()),
                                        *teardown, slow_down);
    // The probes have timed each of its steps, and found none of them slow.
    finding.recovered = teardown->end->beside_probes && teardown->end->known_session() &&
                        teardown->ended && conclusion.doubt().empty();
  }

  Incidents<Slow> sessions_;
  Incidents<Slow> single_queues_;
};

}  // namespace

RT_DEFINE_CHECK(slow_teardown, SlowTeardown)

}  // namespace rdmatrace
