// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A completion was dropped because its CQ was full.
#include "analyzers/checks/registry.h"
#include "analyzers/findings/conclusion.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

class CqOverflow : public Check {
 public:
  explicit CqOverflow(Model& model) {
    model.feed.on<event::CqFull>([this, &model](const event::CqFull& e) {
      const QpPtr qp = model.objects.qp(e.qp);
      drops_.add({e, model.objects.cq(e.cq), qp, qp ? qp->life : nullptr});
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs_only_rxe_used();
    conclusion.needs({Hook::rxe_cq_post});
    for (const auto& [e, cq, qp, life] : conclusion.all_of(drops_)) {
      const Owner owner = cq ? cq->owner : Owner{};
      Finding& finding = conclusion.add(
          fmt::format("a CQ of {} was full and dropped a completion", owner_text(owner)),
          time_of(e), time_of(e), cq ? std::optional(cq->born) : std::nullopt);
      finding.signature = owner.name;
      finding.reach = std::chrono::minutes(1);
      finding.facts = {{"cq", hex(e.cq)}, {"capacity", e.capacity}};
      finding.say(fmt::format("CQ {} holds {}, and all were unpolled.", hex(e.cq),
                              counted(e.capacity, "completion")));
      if (qp) {
        add_qp_facts(finding.facts, *qp);
        link_to(finding, *qp, *life);
        finding.say(fmt::format("The completion was for {}, which will wait for it in vain.",
                                qp_text(*qp)));
      }
      finding.blame("more requests were under way than the CQ has room for.");
      finding.advice =
          "size the CQ for the send and receive queues of all its QPs together, or poll it sooner.";
      conclusion.quote_log(finding);
    }
    conclusion.count_unseen(Hook::rxe_cq_post, drops_.dropped());
  }

 private:
  struct Drop {
    event::CqFull event;
    CqPtr cq;
    QpPtr qp;
    QpLifePtr life;
  };

  Incidents<Drop> drops_;
};

}  // namespace

RT_DEFINE_CHECK(cq_overflow, CqOverflow)

}  // namespace rdmatrace
