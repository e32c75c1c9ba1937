// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A QP or an SRQ got an error event.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/key_refusal.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

class AsyncError : public Check {
 public:
  explicit AsyncError(Model& model) : events_(model, explain) {
    model.feed.on<event::AsyncEvent>([this, &model](const event::AsyncEvent& e) {
      if (e.async_event == kernel::kSrqError) return note_srq(model, e);
      const QpPtr qp = kernel::is_qp_error(e.async_event) ? model.objects.qp(e.qp) : nullptr;
      if (qp && qp->life->error_event->header.time == e.header.time)
        events_.add({{time_of(e), qp, qp->life}, e.async_event});
    });
  }

  void conclude(Conclusion& conclusion) const override {
    const auto cleared =
        by_qp_health(conclusion.model(), QpHealth::Whose::any, QpHealth::Error::of_key);
    conclusion.needs({Hook::object_add});
    conclusion.needs_qp_events(cleared);
    conclusion.uses(Evidence::async_events);
    events_.conclude(conclusion);
    for (const Scene& scene : conclusion.only_logged(Message::Kind::qp_event))
      explain(conclusion, {scene, event_in(*scene.line)});
  }

 private:
  struct ErrorEvent {
    Scene scene;
    std::optional<uint32_t> type;
    // Of an SRQ.
    Address srq = 0;
    DevicePtr device = {};
    std::vector<Link> users = {};
  };

  static std::optional<uint32_t> event_in(const LogLine& line) {
    return line.has("event") ? std::optional<uint32_t>(line.number("event")) : std::nullopt;
  }

  void note_srq(const Model& model, const event::AsyncEvent& e) {
    constexpr size_t kMaxLinks = 1024;
    const DevicePtr device = model.objects.live_device(e.device);
    if (!device || (!events_.kept().empty() && events_.kept().back().srq == e.srq)) return;
    Finding users;
    for (const auto& [address, qp] : model.objects.qps()) {
      if (qp->srq == e.srq && users.links.size() < kMaxLinks) link_to(users, *qp, *qp->life);
    }
    events_.add({{time_of(e)}, e.async_event, e.srq, device, std::move(users.links)});
  }

  // An iWARP device raises one when the connection closes under a request. No teardown makes
  // another device do so.
  static bool is_part_of_teardown(const ErrorEvent& event) {
    const Qp& qp = *event.scene.qp;
    const Time time = event.scene.time;
    if (qp.device->removal.value_or(Time::max()) <= time) return true;
    if (!qp.device->is_iwarp()) return false;
    if (!qp.connection) return was_taken_down(qp, *event.scene.life, time);
    const Time closed = qp.connection->taken_down.value_or(Time::max());
    return (qp.connection->on_request && closed <= time) ||
           (event.type == kernel::kQpFatal && !qp.connection->paired && closed <= time + 1s);
  }

  static void explain_srq(Conclusion& conclusion, const ErrorEvent& event) {
    Finding& finding = conclusion.add(
        fmt::format("an SRQ on {} got the error event SRQ_ERR", event.device->name), event.scene);
    finding.signature = "SRQ_ERR";
    finding.stands_in = true;
    finding.reach = 2min;
    finding.links = event.users;
    finding.links.push_back(device_link(event.device->name));
    finding.facts = {{"event", "SRQ_ERR"}, {"srq", hex(event.srq)}, {"device", event.device->name}};
    finding.blame("the device can take no more receives from the SRQ, so all its QPs fail.");
    finding.advice =
        "look at what the driver has logged, and send this report to the adapter's maker.";
    conclusion.quote_log(finding);
  }

  static void explain(Conclusion& conclusion, const ErrorEvent& event) {
    if (event.device) return explain_srq(conclusion, event);
    const Scene& scene = event.scene;
    const std::string name = event.type ? name_of(Meaning::async_event, *event.type) : "";
    const std::string place =
        scene.is_logged() && !scene.qp && scene.line->has("owner") ? "a QP of " : "";
    Finding& finding =
        conclusion.add(fmt::format("{}{} got {}", place, place_text(scene),
                                   name.empty() ? "an error event" : "the error event " + name),
                       scene);
    finding.stands_in = true;
    finding.reach = 2min;
    finding.depth = event.type == kernel::kQpFatal || !event.type ? Depth::qp_event : Depth::echo;
    if (event.type) finding.facts["event"] = name;
    if (scene.is_logged()) {
      describe_line(finding, scene);
      if (scene.line->has("why")) finding.say("The driver says: " + scene.line->value("why") + ".");
    } else {
      describe_event(conclusion, finding, event);
    }
    explain_type(finding, event);
    if (scene.qp) add_flushes(finding, *scene.qp, *scene.life);
    conclusion.quote_log(finding);
  }

  static void describe_event(const Conclusion& conclusion, Finding& finding,
                             const ErrorEvent& event) {
    const Scene& scene = event.scene;
    finding.signature = scene.qp->owner.name + " " + finding.facts["event"].text();
    finding.recovered = is_part_of_teardown(event);
    // Many devices raise one for each error completion, and iWARP's for each TERMINATE.
    if (scene.life->first_error || scene.qp->device->is_iwarp()) finding.depth = Depth::echo;
    if (scene.qp->device->is_iwarp()) {
      // Two processes that fail at one moment have nothing to do with each other.
      finding.unplaced = scene.qp->owner.pid == 0;
      finding.end += 1s;
    }
    const RefusedRequest* found =
        event.type == kernel::kQpAccessError
            ? request_behind(conclusion, {scene.time, scene.qp, scene.life, {}})
            : nullptr;
    if (found == nullptr) return;
    finding.facts["rkey"] = hex(found->request.key);
    finding.say(fmt::format("{} had asked for {} at {} with rkey {}.", qp_text(*found->qp),
                            size_text(found->request.length), hex(found->request.iova),
                            hex(found->request.key)));
  }

  static void explain_type(Finding& finding, const ErrorEvent& event) {
    if (event.type == kernel::kQpAccessError) {
      finding.blame("the peer used a key, a range or a right that this side does not grant.");
      finding.advice =
          finding.facts.contains("rkey")
              ? "check the key, the address and the length that this side handed out."
              : "look at the peer's request that failed with a remote access error; the device "
                "does not tell which key it was.";
    } else if (event.type == kernel::kQpRequestError) {
      finding.blame("the peer sent a request that this QP does not allow or cannot take.");
      finding.advice =
          "check the QP's access flags and its limit for reads against the peer's requests.";
    } else {
      finding.blame("the device has put the QP into the error state, and no completion says why.");
      finding.advice =
          "look at what the driver has logged, such as a syndrome, and at any IOMMU fault; the "
          "network is not to blame.";
      if (!event.type) finding.advice = "look at the peer's completions for the same time.";
    }
  }

  Incidents<ErrorEvent> events_;
};

}  // namespace

RT_DEFINE_CHECK(async_error, AsyncError)

}  // namespace rdmatrace
