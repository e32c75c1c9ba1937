// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// I/O failed because a pool had no MR left.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

class MrPoolEmpty : public Check {
 public:
  explicit MrPoolEmpty(Model& model) : shortages_(model, explain) {
    model.feed.on<event::PoolEmpty>([this, &model](const event::PoolEmpty& e) {
      const QpPtr qp = model.objects.qp(e.qp);
      if (!qp) return;
      // Where MRs only make long reads cheaper, some kernels go on without one. The result of the
      // call around it tells.
      const bool of_outer_call = Event(e.header).hook() == Hook::op_rw_ctx_init;
      const bool optional =
          e.rw_pool != 0 && !qp->device->is_iwarp() && qp->device->facts.max_sgl_rd != 0;
      maybe_coped_ |= optional;
      if (optional == of_outer_call) shortages_.add({scene_at(time_of(e), qp), e.in_use});
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::mr_pool_get});
    shortages_.conclude(conclusion);
    if (maybe_coped_) conclusion.needs({Hook::op_rw_ctx_init});
    conclusion.count_unseen(maybe_coped_ ? Hook::op_rw_ctx_init : Hook::mr_pool_get);
    for (const Scene& scene : conclusion.only_logged(Message::Kind::pool_empty))
      explain(conclusion, {scene});
  }

 private:
  struct Shortage {
    Scene scene;
    std::optional<uint32_t> in_use = {};
  };

  static void explain(Conclusion& conclusion, const Shortage& shortage) {
    const Scene& scene = shortage.scene;
    Finding& finding = conclusion.add(
        fmt::format("no MR was left in {} pool of {}", scene.qp ? "the" : "a", place_text(scene)),
        scene);
    finding.count = scene.count();
    if (const QpPtr& qp = scene.qp; qp && shortage.in_use) {
      finding.signature = qp->owner.name;
      finding.reach = std::chrono::minutes(1);
      finding.facts["in_use"] = *shortage.in_use;
      finding.facts["pool_size"] = qp->existing ? Value() : Value(qp->pool_size);
      finding.say(
          fmt::format("ib_mr_pool_get returned none, so the I/O could not be mapped. {} in use{}.",
                      counted(*shortage.in_use, "MR"),
                      qp->existing ? "" : fmt::format(", of a pool of {}", qp->pool_size)));
    } else {
      finding.signature = "logged";
      finding.say(fmt::format(
          "Mapping an I/O returned EAGAIN (-11), which is {}'s answer to an empty pool.",
          scene.line->source()));
    }
    finding.blame(
        "more MRs are needed at once than the pool was sized for, or some were never put back.",
        false);
    finding.advice =
        "a lower queue depth or smaller transfers. If it stays empty when idle, look for a missing "
        "ib_mr_pool_put on an error path.";
    conclusion.quote_log(finding);
  }

  Incidents<Shortage> shortages_;
  bool maybe_coped_ = false;
};

}  // namespace

RT_DEFINE_CHECK(mr_pool_empty, MrPoolEmpty)

}  // namespace rdmatrace
