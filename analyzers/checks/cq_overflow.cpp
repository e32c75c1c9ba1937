// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A completion was dropped because its CQ was full.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/model/driver.h"

namespace rdmatrace {
namespace {

// A card frees a request's place only when its completion is polled, and the kernel's consumers
// are written for that. So a CQ of theirs with room for the queues of all its QPs cannot overflow.
class CqRoom {
 public:
  explicit CqRoom(Model& model) {
    model.feed.on<event::Qp>([this, &model](const event::Qp& e) {
      const QpPtr qp = model.objects.qp(e.qp);
      if (serves_its_device(*qp) || shares_.contains(qp.get())) return;
      of_processes_ |= qp->owner.pid != 0;
      if (qp->owner.pid != 0) return;
      if (qp->created_with)
        return add(*qp, qp->created_with->max_send_wr, qp->created_with->max_recv_wr);
      unsized_.insert(qp.get());
    });
    model.feed.on<QueueContents>([this, &model](const QueueContents& e) {
      const QpPtr qp = model.objects.qp(e.qp);
      if (qp && unsized_.erase(qp.get()) != 0) add(*qp, e.sq_size, e.rq_size);
    });
    model.objects.on_qp_death([this](const QpPtr& qp) { remove(*qp); });
    // --max-size drops whole QPs.
    model.feed.on<event::Cut>([this](const event::Cut& e) { crowded_ |= e.reason == RT_CUT_SIZE; });
    model.feed.on_gap([this](const event::Cut&) {
      crowded_ |= !std::exchange(unsized_, {}).empty();
      shares_.clear();
      demand_.clear();
    });
  }

  // For the kernel's QPs.
  bool was_always_enough() const { return !crowded_ && unsized_.empty(); }
  bool saw_processes() const { return of_processes_; }

 private:
  void add(const Qp& qp, uint64_t sends, uint64_t receives) {
    shares_[&qp] = {sends, receives};
    for (const auto& [cq, share] :
         {std::pair(qp.send_cq, sends), std::pair(qp.recv_cq, receives)}) {
      crowded_ |= !cq || (demand_[cq.get()] += share) > cq->entries;
    }
  }

  void remove(const Qp& qp) {
    crowded_ |= unsized_.erase(&qp) != 0;
    const auto shares = shares_.extract(&qp);
    if (!shares) return;
    for (const auto& [cq, share] : {std::pair(qp.send_cq, shares.mapped().first),
                                    std::pair(qp.recv_cq, shares.mapped().second)}) {
      if (cq && (demand_[cq.get()] -= share) == 0) demand_.erase(cq.get());
    }
  }

  std::map<const Qp*, std::pair<uint64_t, uint64_t>> shares_;
  std::map<const Cq*, uint64_t> demand_;
  std::set<const Qp*> unsized_;
  bool crowded_ = false;
  bool of_processes_ = false;
};

constexpr std::string_view kOverflowCause =
    "more requests were under way than the CQ has room for.";
constexpr std::string_view kOverflowAdvice =
    "size the CQ for the send and receive queues of all its QPs together, or poll it sooner.";

class CqOverflow : public Check {
 public:
  explicit CqOverflow(Model& model) : room_(model), drops_(model, explain) {
    model.feed.on<event::CqFull>([this, &model](const event::CqFull& e) {
      Scene scene = scene_at(time_of(e), model.objects.qp(e.qp));
      scene.in_teardown = false;  // a drain would wait for ever
      hook_ = Event(e.header).hook();
      drops_.add({scene, e, model.objects.cq(e.cq)});
    });
    model.feed.on<event::AsyncEvent>([this, &model](const event::AsyncEvent& e) {
      const CqPtr cq = e.async_event == kernel::kCqError ? model.objects.cq(e.cq) : nullptr;
      if (cq) note_event(model, cq, time_of(e));
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs_of_drivers(Evidence::full_cqs, [&](Hook hook) {
      const bool left_out = conclusion.model().recording.leaves_out(hook);
      // A process's CQ has a handler, which is told.
      if (left_out && room_.saw_processes()) conclusion.needs({Hook::uverbs_cq_event});
      return room_.was_always_enough() && (left_out || !room_.saw_processes());
    });
    drops_.conclude(conclusion);
    conclusion.count_unseen(hook_);
    for (const Scene& scene : conclusion.only_logged(Message::Kind::cq_full))
      explain(conclusion, {scene});
  }

 private:
  struct Drop {
    Scene scene;
    std::optional<event::CqFull> event = {};
    CqPtr cq = {};
    std::vector<Link> users = {};  // of a CQ that got an error event
  };

  // The driver and the process's handler both tell of it, and some drivers again and again.
  void note_event(const Model& model, const CqPtr& cq, Time time) {
    constexpr size_t kMaxLinks = 1024;
    const Driver* driver = cq->device->driver;
    if ((driver != nullptr && driver->names_dropped_completions && !model.recording.is_light()) ||
        (!drops_.kept().empty() && drops_.kept().back().cq == cq))
      return;
    Finding users;
    for (const auto& [address, qp] : model.objects.qps()) {
      if ((qp->send_cq == cq || qp->recv_cq == cq) && users.links.size() < kMaxLinks)
        link_to(users, *qp, *qp->life);
    }
    drops_.add({{time}, {}, cq, std::move(users.links)});
  }

  // An adapter raises the same event if it cannot write to the CQ's memory.
  static void explain_event(Conclusion& conclusion, const Drop& drop) {
    const Cq& cq = *drop.cq;
    const Time time = drop.scene.time;
    Finding& finding = conclusion.add(
        fmt::format("a CQ of {} on {} has overrun", owner_text(cq.owner), cq.device->name), time,
        time, cq.born);
    finding.signature = cq.owner.name;
    finding.reach = std::chrono::minutes(1);
    finding.links = drop.users;
    finding.facts = {{"cq", hex(cq.address)},
                     {"capacity", cq.entries},
                     {"device", cq.device->name},
                     {"owner", cq.owner.name},
                     {"pid", cq.owner.pid}};
    finding.say(fmt::format("CQ {} holds {}, and got the event CQ_ERR.", hex(cq.address),
                            counted(cq.entries, "completion")));
    finding.blame(std::string(kOverflowCause), conclusion.was_logged(Message::Kind::cq_full, time));
    finding.advice = kOverflowAdvice;
    conclusion.quote_log(finding);
  }

  static void explain(Conclusion& conclusion, const Drop& drop) {
    const Scene& scene = drop.scene;
    if (!drop.event && !scene.is_logged()) return explain_event(conclusion, drop);
    const Owner owner = drop.cq ? drop.cq->owner : Owner{};
    const std::string which =
        drop.event ? "a CQ of " + owner_text(owner)
                   : fmt::format("CQ {} on {}", scene.line->value("cq"), place_text(scene));
    Finding& finding = conclusion.add(which + " was full and dropped a completion", scene);
    if (const auto& e = drop.event) {
      finding.signature = owner.name;
      finding.reach = std::chrono::minutes(1);
      if (drop.cq) finding.born = finding.spans.emplace_back(drop.cq->born, drop.cq->born).first;
      finding.facts.update({{"cq", hex(e->cq)}, {"capacity", e->capacity}});
      finding.say(fmt::format("CQ {} holds {}, and all were unpolled.", hex(e->cq),
                              counted(e->capacity, "completion")));
    } else {
      describe_line(finding, scene);
      finding.facts["cq_number"] = scene.line->value("cq");
    }
    if (scene.qp)
      finding.say(fmt::format("The completion was for {}, which will wait for it in vain.",
                              qp_text(*scene.qp)));
    finding.blame(std::string(kOverflowCause));
    finding.advice = kOverflowAdvice;
    conclusion.quote_log(finding);
  }

  CqRoom room_;
  Incidents<Drop> drops_;
  Hook hook_ = Hook::none;
};

}  // namespace

RT_DEFINE_CHECK(cq_overflow, CqOverflow)

}  // namespace rdmatrace
