// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A work request could not be posted.
#include "analyzers/checks/registry.h"
#include "analyzers/findings/conclusion.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

class PostFailed : public Check {
 public:
  explicit PostFailed(Model& model) {
    model.feed.on<event::Post>([this, &model](const event::Post& post) {
      const QpPtr qp = post.result == 0 ? nullptr : model.objects.qp(post.qp);
      if (qp)
        refusals_.add(
            {post, qp, qp->life, qp->state, {}, was_taken_down(*qp, *qp->life, time_of(post))});
    });
    // These follow their post directly.
    model.feed.on<event::QpCounts>([this](const event::QpCounts& e) {
      if (Refusal* refusal = waiting_for(e)) refusal->at_post.counts = e;
    });
    model.feed.on<event::RxeQueues>([this](const event::RxeQueues& e) {
      if (Refusal* refusal = waiting_for(e)) {
        refusal->at_post.queues = e;
        refusal->state = e.state;
      }
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::op_post_send, Hook::op_post_recv, Hook::object_add});
    for (const Refusal& refusal : conclusion.all_of(refusals_)) {
      // A full queue is how a caller learns to wait. Only a later look tells whether it got on.
      const auto& last = refusal.life->counts;
      const bool settled = last && last->occasion != RT_AT_FAILURE;
      if (refusal.post.result != kernel::kEnomem || (settled && last->last_post != 0))
        explain(conclusion, refusal);
    }
  }

 private:
  struct Refusal {
    event::Post post;
    QpPtr qp;
    QpLifePtr life;
    std::optional<uint32_t> state;
    QpLife at_post;
    bool taken_down;
  };

  template <typename E>
  Refusal* waiting_for(const E& e) {
    auto& kept = refusals_.kept();
    const bool follows =
        e.occasion == RT_AT_FAILURE && !kept.empty() && kept.back().post.qp == e.qp;
    return follows && refusals_.dropped() == 0 ? &kept.back() : nullptr;
  }

  struct Fill {
    uint64_t used;
    uint64_t size;
  };

  static std::optional<Fill> fill_of(const Refusal& refusal) {
    const bool send = refusal.post.side == RT_SIDE_SEND;
    if (const auto& queues = refusal.at_post.queues) {
      return send ? Fill{queues->sq_used, queues->sq_size} : Fill{queues->rq_used, queues->rq_size};
    }
    const auto& counts = refusal.at_post.counts;
    const auto& made = refusal.qp->created_with;
    if (!counts || !made || counts->flushes != 0 || refusal.qp->owner.pid != 0) return std::nullopt;
    const uint64_t open = send ? counts->signaled_sends - counts->send_completions
                               : counts->recvs - counts->recv_completions;
    // The refused request was counted when it came in.
    return Fill{open == 0 ? 0 : open - 1, send ? made->max_send_wr : made->max_recv_wr};
  }

  static void explain(Conclusion& conclusion, const Refusal& refusal) {
    const event::Post& post = refusal.post;
    const Qp& qp = *refusal.qp;
    const bool send = post.side == RT_SIDE_SEND;
    const std::string what = !send ? "receive"
                             : post.opcode == RT_OPCODE_UNKNOWN
                                 ? "send"
                                 : name_of(Meaning::wr_opcode, post.opcode);
    const std::string state =
        refusal.state ? name_of(Meaning::qp_state, *refusal.state) : "unknown";
    const Time time = time_of(post);
    Finding& finding = conclusion.add(fmt::format("posting a {} on {} failed with {}", what,
                                                  qp_text(qp), errno_text(post.result)),
                                      time, time, origin_of(qp));
    finding.signature = fmt::format("{} {} {} {}", qp.owner.name, what, post.result, state);
    const bool too_early = refusal.state && *refusal.state < (send ? kernel::kRts : kernel::kInit);
    // Then an earlier error or a refused modify may be why the QP is not ready.
    if (too_early || refusal.state == kernel::kErr) finding.depth = Depth::first_error;
    finding.recovered = refusal.taken_down;
    link_to(finding, qp, *refusal.life);
    finding.facts = {{"side", send ? "send" : "recv"},
                     {"opcode", name_of(Meaning::wr_opcode, post.opcode)},
                     {"errno", errno_name(post.result)},
                     {"state", state},
                     {"length", post.length}};
    add_qp_facts(finding.facts, qp);
    if (refusal.life->counts) finding.facts["failed_posts"] = refusal.life->counts->post_failures;
    std::string status = "The QP's state was " + state;
    if (const std::optional<Fill> fill = fill_of(refusal)) {
      finding.facts["queue_used"] = fill->used;
      finding.facts["queue_size"] = fill->size;
      status +=
          fmt::format("; its {} queue held {}{} of {} requests", send ? "send" : "receive",
                      send && !refusal.at_post.queues ? "at least " : "", fill->used, fill->size);
    }
    finding.say(status + ".");
    if (too_early) {
      finding.blame(fmt::format("the QP was not ready: a {} needs {}.", send ? "send" : "receive",
                                send ? "RTS" : "at least INIT"));
      finding.advice = "move the QP there before posting.";
    } else if (post.result == kernel::kEnomem) {
      finding.blame("the queue was full, and no later post got through.", false);
      finding.advice = "a larger queue, or signal and poll sends sooner.";
    } else {
      finding.advice =
          "check the request's opcode, length and number of SGEs against the QP's limits.";
    }
    conclusion.quote_log(finding);
  }

  Incidents<Refusal> refusals_;
};

}  // namespace

RT_DEFINE_CHECK(post_failed, PostFailed)

}  // namespace rdmatrace
