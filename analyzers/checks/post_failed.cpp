// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A work request could not be posted.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/findings/send_queue_waits.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {
namespace {

class PostFailed : public Check {
 public:
  explicit PostFailed(Model& model)
      : refusals_(model, explain), on_srqs_(model, explain_srq), waits_(model) {
    model.feed.on<event::SrqPost>([this, &model](const event::SrqPost& post) {
      if (const auto pd = model.objects.pd(post.pd)) on_srqs_.add({post, pd});
    });
    model.feed.on<event::Post>([this, &model](const event::Post& post) {
      const QpPtr qp = post.result == 0 ? nullptr : model.objects.qp(post.qp);
      if (qp)
        refusals_.add(
            {scene_at(time_of(post), qp), request_text(post), post.result, post, qp->state});
    });
    // These follow their post directly.
    model.feed.on<event::QpCounts>([this](const event::QpCounts& e) {
      if (Refusal* refusal = waiting_for(e)) refusal->at_post.counts = e;
    });
    model.feed.on<QueueContents>([this](const QueueContents& e) {
      if (Refusal* refusal = waiting_for(e)) {
        refusal->at_post.queues = e;
        refusal->state = e.state;
      }
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::op_post_send, Hook::op_post_recv, Hook::op_post_srq_recv},
                     [&](Hook hook) { return would_be_logged(conclusion, hook); });
    conclusion.needs({Hook::object_add});
    conclusion.needs_for_processes(Evidence::process_posts, "posts");
    refusals_.conclude(conclusion);
    on_srqs_.conclude(conclusion);
    for (const Scene& scene : conclusion.only_logged(Message::Kind::post_failed))
      explain(conclusion, {scene, scene.line->value("request"),
                           static_cast<int>(scene.line->number("result"))});
    waits_.conclude(conclusion);
  }

 private:
  struct Refusal {
    Scene scene;
    std::string request;
    int error;  // 0 if unknown
    std::optional<event::Post> post = {};
    std::optional<uint32_t> state = {};
    QpLife at_post = {};
  };

  struct SrqRefusal {
    event::SrqPost post;
    std::shared_ptr<const Pd> pd;
  };

  static void explain_srq(Conclusion& conclusion, const SrqRefusal& refusal) {
    const auto& [post, pd] = refusal;
    Finding& finding =
        conclusion.add(fmt::format("posting a receive on an SRQ of {} failed with {}",
                                   owner_text(pd->owner), errno_text(post.result)),
                       time_of(post), time_of(post));
    finding.signature = fmt::format("{} srq {}", pd->owner.name, post.result);
    finding.recovered = pd->device->removal.value_or(Time::max()) <= time_of(post);
    finding.links = {consumer_link(pd->owner), device_link(pd->device->name)};
    finding.facts = {{"device", pd->device->name},
                     {"owner", pd->owner.name},
                     {"pid", pd->owner.pid},
                     {"srq", hex(post.srq)},
                     {"side", "recv"},
                     {"errno", errno_name(post.result)}};
    finding.say("All QPs that share the SRQ have one receive fewer from now on.");
    finding.advice = "check the SRQ's size, and the request's number of SGEs against its limit.";
    conclusion.quote_log(finding);
  }

  static std::string request_text(const event::Post& post) {
    if (post.side != RT_SIDE_SEND) return "receive";
    return post.opcode == RT_OPCODE_UNKNOWN ? "send" : name_of(Meaning::wr_opcode, post.opcode);
  }

  // Only an interrupt's kprobes are skipped, and a process posts in none. But more missed returns
  // than skips mean that too many calls were open, and a pinned program can be preempted.
  static bool would_be_logged(const Conclusion& conclusion, Hook hook) {
    const Model& model = conclusion.model();
    const auto lost = [&](uint32_t cause) {
      const auto found = model.recording.losses().find({hook, cause});
      return found == model.recording.losses().end() ? 0 : found->second.count;
    };
    const auto& consumers = model.activity.consumers();
    return conclusion.is_log_complete() &&
           std::all_of(consumers.begin(), consumers.end(), [&](const auto& entry) {
             const auto& [owner, use] = entry;
             if (use.qps == 0) return true;
             if (model.recording.is_light()) return false;
             if (owner.pid == 0) return supply_of(owner.name, Evidence::refused_posts) != nullptr;
             return lost(RT_LOSS_MISSED_RETURN) <= lost(RT_LOSS_RECURSION) &&
                    model.recording.pinning().empty();
           });
  }

  template <typename E>
  Refusal* waiting_for(const E& e) {
    auto& kept = refusals_.kept();
    const bool follows =
        e.occasion == RT_AT_FAILURE && !kept.empty() && kept.back().post->qp == e.qp;
    return follows ? &kept.back() : nullptr;
  }

  struct Fill {
    uint64_t used;
    uint64_t size;
  };

  static std::optional<Fill> fill_of(const Refusal& refusal) {
    const bool send = refusal.post->side == RT_SIDE_SEND;
    if (const auto& queues = refusal.at_post.queues) {
      return send ? Fill{queues->sq_used, queues->sq_size} : Fill{queues->rq_used, queues->rq_size};
    }
    const auto& counts = refusal.at_post.counts;
    const auto& made = refusal.scene.qp->created_with;
    if (!counts || !made || counts->flushes != 0 || refusal.scene.qp->owner.pid != 0)
      return std::nullopt;
    const uint64_t open = send ? counts->signaled_sends - counts->send_completions
                               : counts->recvs - counts->recv_completions;
    // The refused request was counted when it came in.
    return Fill{open == 0 ? 0 : open - 1, send ? made->max_send_wr : made->max_recv_wr};
  }

  // A full queue is how a caller learns to wait. Only a later look tells whether it got on.
  static std::optional<bool> got_on(const Refusal& refusal) {
    if (!refusal.post) return std::nullopt;
    const auto& last = refusal.scene.life->counts;
    return last && last->occasion != RT_AT_FAILURE ? std::optional(last->last_post == 0)
                                                   : std::nullopt;
  }

  static void explain(Conclusion& conclusion, const Refusal& refusal) {
    const Scene& scene = refusal.scene;
    const bool no_room = refusal.error == kernel::kEnomem;
    // A consumer that complains did not expect it.
    const bool logged =
        scene.is_logged() || conclusion.was_logged(Message::Kind::post_failed, scene.time);
    const std::optional<bool> went_on = got_on(refusal);
    if (no_room && !logged && !went_on)
      return conclusion.cannot_tell(
          "a post found no room, and nothing shows whether a later one did");

    Finding& finding =
        conclusion.add(fmt::format("posting a {} on {} failed{}", refusal.request,
                                   place_text(scene), with_result(scene, refusal.error)),
                       scene);
    if (refusal.post) {
      describe_post(finding, refusal);
    } else {
      describe_line(finding, scene);
    }
    const bool send = !refusal.post || refusal.post->side == RT_SIDE_SEND;
    const bool too_early = refusal.state && *refusal.state < (send ? kernel::kRts : kernel::kInit);
    // Then an earlier error or a refused modify may be why the QP is not ready.
    if (too_early || refusal.state == kernel::kErr) finding.depth = Depth::first_error;
    if (too_early) {
      finding.blame(fmt::format("the QP was not ready: a {} needs {}.", send ? "send" : "receive",
                                send ? "RTS" : "at least INIT"));
      finding.advice = "move the QP there before posting.";
    } else if (scene.is_logged() && scene.line->has("not_ready")) {
      finding.blame("the QP was not in the state for it.");
      finding.advice = "check the QP's state.";
    } else if (no_room) {
      explain_no_room(finding, refusal, went_on);
      finding.recovered |= went_on == true && !logged;
    } else {
      finding.advice =
          refusal.post
              ? "check the request's opcode, length and number of SGEs against the QP's limits."
              : "check the QP's state, and the room in its queue.";
    }
    conclusion.quote_log(finding);
  }

  static void describe_post(Finding& finding, const Refusal& refusal) {
    const event::Post& post = *refusal.post;
    const bool send = post.side == RT_SIDE_SEND;
    const std::string state =
        refusal.state ? name_of(Meaning::qp_state, *refusal.state) : "unknown";
    finding.signature = fmt::format("{} {} {} {}", refusal.scene.qp->owner.name, refusal.request,
                                    post.result, state);
    finding.facts.update({{"side", send ? "send" : "recv"},
                          {"opcode", name_of(Meaning::wr_opcode, post.opcode)},
                          {"errno", errno_name(post.result)},
                          {"state", state},
                          {"length", post.length}});
    if (const auto& counts = refusal.scene.life->counts)
      finding.facts["failed_posts"] = counts->post_failures;
    std::string status = "The QP's state was " + state;
    if (const std::optional<Fill> fill = fill_of(refusal)) {
      finding.facts["queue_used"] = fill->used;
      finding.facts["queue_size"] = fill->size;
      status +=
          fmt::format("; its {} queue held {}{} of {} requests", send ? "send" : "receive",
                      send && !refusal.at_post.queues ? "at least " : "", fill->used, fill->size);
    }
    finding.say(status + ".");
  }

  static void explain_no_room(Finding& finding, const Refusal& refusal,
                              std::optional<bool> went_on) {
    if (went_on != false) finding.severity = Severity::warning;
    const std::string later = !went_on   ? "A later try may have got through."
                              : *went_on ? "A later post got through."
                                         : "No later post got through.";
    // Half of a queue may go to one chain of requests.
    const std::optional<Fill> fill = refusal.at_post.queues ? fill_of(refusal) : std::nullopt;
    if (fill && fill->used < fill->size / 2) {
      finding.say("So it was not for want of room in that queue. " + later);
      finding.advice = "look at why the driver returns ENOMEM from a post.";
      return;
    }
    finding.blame("the queue was full. " + later, false);
    finding.advice = "a larger queue or a lower queue depth, or signal and poll sends sooner.";
  }

  Incidents<Refusal> refusals_;
  Incidents<SrqRefusal> on_srqs_;
  SendQueueWaits waits_;
};

}  // namespace

RT_DEFINE_CHECK(post_failed, PostFailed)

}  // namespace rdmatrace
