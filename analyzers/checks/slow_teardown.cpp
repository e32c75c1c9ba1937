// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A reset, disconnect or QP teardown took too long.
#include <algorithm>

#include "analyzers/checks/registry.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/findings/teardown_explanation.h"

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
  return hook == Hook::nvme_property_set || hook == Hook::nvmet_wait_io ? slow : slow * 5;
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
  const bool reconnected = operation.controller ? operation.controller->last_live >= operation.begin
                                                : operation.result == 0;
  return reconnected &&
         operation.phase("reconnect") / std::max<uint32_t>(10, operation.queues) >= slow;
}

class SlowTeardown : public Check {
 public:
  SlowTeardown(Model& model, const CheckOptions& options) : backing_(model.feed) {
    model.operations.on_end([this, slow = options.slow](const OperationPtr& operation) {
      const bool sets_up = operation->kind == Operation::Kind::connect;
      const Cost* culprit = find_culprit(*operation, slow);
      if (culprit == nullptr && (sets_up || !is_reconnect_slow(*operation, slow))) return;
      const bool minor = operation->kind == Operation::Kind::target_release ||
                         operation->kind == Operation::Kind::qp_teardown;
      (minor ? single_queues_ : controllers_).add({operation, culprit});
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::destroy_qp, Hook::drain_qp, Hook::modify_qp, Hook::mr_pool_destroy,
                      Hook::cm_disconnect, Hook::nvme_reset, Hook::nvme_delete});
    // The same slow call on single queues is the same fault, and no further reset.
    std::map<Hook, std::pair<uint64_t, Duration>> others;
    for (const auto& [operation, culprit] : conclusion.all_of(controllers_)) {
      if (culprit != nullptr) others[culprit->hook];
    }
    for (const auto& [operation, culprit] : conclusion.all_of(single_queues_)) {
      const auto same = culprit == nullptr ? others.end() : others.find(culprit->hook);
      if (same == others.end()) {
        explain_teardown(conclusion, *operation, culprit, backing_);
      } else {
        same->second = {same->second.first + 1,
                        std::max(same->second.second, operation->duration())};
      }
    }
    for (const auto& [operation, culprit] : controllers_.kept()) {
      Finding& finding = explain_teardown(conclusion, *operation, culprit, backing_);
      if (culprit == nullptr || others[culprit->hook].first == 0) continue;
      const auto& [count, longest] = others[culprit->hook];
      finding.consequences.push_back(
          fmt::format("the same call slowed {} elsewhere, such as the target's, by up to {}",
                      counted(count, "queue"), time_text(longest)));
    }
  }

 private:
  struct Slow {
    OperationPtr operation;
    const Cost* culprit;
  };

  BackingDevices backing_;
  Incidents<Slow> controllers_;
  Incidents<Slow> single_queues_;
};

}  // namespace

RT_DEFINE_CHECK(slow_teardown, SlowTeardown)

}  // namespace rdmatrace
