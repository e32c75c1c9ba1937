// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// I/O failed because a pool had no MR left.
#include "analyzers/checks/registry.h"
#include "analyzers/findings/conclusion.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

class MrPoolEmpty : public Check {
 public:
  explicit MrPoolEmpty(Model& model) {
    model.feed.on<event::PoolEmpty>([this, &model](const event::PoolEmpty& e) {
      const QpPtr qp = model.objects.qp(e.qp);
      if (!qp) return;
      // Where MRs only make long reads cheaper, the core goes on without one.
      const bool optional =
          e.rw_pool != 0 && !qp->device->is_iwarp() && qp->device->facts.max_sgl_rd != 0;
      if (!optional) shortages_.add({e, qp, qp->life});
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::mr_pool_get});
    for (const auto& [e, qp, life] : conclusion.all_of(shortages_)) {
      Finding& finding = conclusion.add("no MR was left in the pool of " + qp_text(*qp), time_of(e),
                                        time_of(e), origin_of(*qp));
      finding.signature = qp->owner.name;
      finding.recovered = was_taken_down(*qp, *life, time_of(e));
      finding.reach = std::chrono::minutes(1);
      link_to(finding, *qp, *life);
      add_qp_facts(finding.facts, *qp);
      finding.facts["in_use"] = e.in_use;
      finding.facts["pool_size"] = qp->existing ? Value() : Value(qp->pool_size);
      finding.say(
          fmt::format("ib_mr_pool_get returned none, so the I/O could not be mapped. {} in use{}.",
                      counted(e.in_use, "MR"),
                      qp->existing ? "" : fmt::format(", of a pool of {}", qp->pool_size)));
      finding.blame(
          "more MRs are needed at once than the pool was sized for, or some were never put back.",
          false);
      finding.advice =
          "a lower queue depth or smaller transfers. If it stays empty when idle, look for a "
          "missing ib_mr_pool_put on an error path.";
      conclusion.quote_log(finding);
    }
    conclusion.count_unseen(Hook::mr_pool_get, shortages_.dropped());
  }

 private:
  struct Shortage {
    event::PoolEmpty event;
    QpPtr qp;
    QpLifePtr life;
  };

  Incidents<Shortage> shortages_;
};

}  // namespace

RT_DEFINE_CHECK(mr_pool_empty, MrPoolEmpty)

}  // namespace rdmatrace
