// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A QP was reset while its flush completions still sat in a CQ.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/model/driver.h"

namespace rdmatrace {
namespace {

class LeftoverCompletions : public Check {
 public:
  explicit LeftoverCompletions(Model& model) : resets_(model, explain) {
    model.feed.on<QueueContents>([this, &model](const QueueContents& queues) {
      const QpPtr qp = queues.occasion == RT_AT_RESET ? model.objects.qp(queues.qp) : nullptr;
      if (!qp) return;
      scanned_all_ &= queues.unscanned == 0;
      if (queues.flushes_in_send_cq + queues.flushes_in_recv_cq != 0) {
        resets_.add({queues, qp, qp->life});
      } else if (queues.unscanned != 0 && qp->life->counts && qp->life->counts->flushes != 0) {
        unscanned_ = true;
      }
    });
  }

  void conclude(Conclusion& conclusion) const override {
    // The scan happens in the modify. Only what it leaves out depends on the count of flushes.
    conclusion.needs_of_drivers(Evidence::queue_contents, [this](Hook) { return scanned_all_; });
    conclusion.needs({Hook::modify_qp, Hook::object_add});
    if (unscanned_) conclusion.cannot_tell("a CQ held more entries at a reset than are looked at");
    resets_.conclude(conclusion);
  }

 private:
  struct Reset {
    QueueContents queues;
    QpPtr qp;
    QpLifePtr life;
  };

  // It has no links: whatever caused the flush, not polling before the reset is a second mistake.
  static void explain(Conclusion& conclusion, const Reset& reset) {
    const QueueContents& queues = reset.queues;
    const Qp& qp = *reset.qp;
    const uint64_t flushes = uint64_t{queues.flushes_in_send_cq} + queues.flushes_in_recv_cq;
    Finding& finding = conclusion.add(
        fmt::format("{} was reset with {}{} unpolled", qp_text(qp),
                    queues.unscanned != 0 ? "at least " : "", counted(flushes, "flush completion")),
        time_of(queues), time_of(queues), origin_of(qp));
    finding.severity = Severity::warning;
    finding.signature = qp.owner.name;
    finding.facts = {{"flushes", flushes}, {"cqs", Value::array()}};
    add_qp_facts(finding.facts, qp);
    const auto list = [&](const CqPtr& cq, std::string_view role, uint32_t count) {
      if (count == 0) return;
      const std::string address = cq ? hex(cq->address) : "unknown";
      finding.facts["cqs"].push_back({{"cq", address}, {"role", role}, {"flushes", count}});
      finding.say(
          fmt::format("Its {} CQ {} holds {}.", role, address, counted(count, "flush completion")));
    };
    list(qp.send_cq, qp.send_cq == qp.recv_cq ? "send and receive" : "send",
         queues.flushes_in_send_cq);
    list(qp.recv_cq, "receive", queues.flushes_in_recv_cq);

    const QpLife& life = *reset.life;
    const std::string why =
        life.first_error
            ? "an error completion, " + name_of(Meaning::wc_status, life.first_error->status)
        : life.nak        ? "a request of the peer that the QP refused"
        : life.taken_down ? "a move to ERR that was asked for"
                          : "an error that is older than the recording, or not in it";
    finding.facts["flushed_by"] = life.first_error  ? "error-completion"
                                  : life.nak        ? "refused-request"
                                  : life.taken_down ? "modify"
                                                    : "unknown";
    finding.say("They were flushed by " + why + ".");
    finding.blame(
        fmt::format("a reset does not empty {}'s CQs. The next poll will return these flushes, as "
                    "if the reconnected QP had failed.",
                    qp.device->driver != nullptr ? qp.device->driver->name : qp.device->name));
    finding.advice = "poll the CQs until every posted request has completed, and reset only then.";
  }

  Incidents<Reset> resets_;
  bool unscanned_ = false;
  bool scanned_all_ = true;
};

}  // namespace

RT_DEFINE_CHECK(leftover_completions, LeftoverCompletions)

}  // namespace rdmatrace
