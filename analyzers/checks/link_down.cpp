// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A port, its carrier, an address or a device went away, and connections suffered.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/network/outages.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

class LinkDown : public Check {
 public:
  explicit LinkDown(Model& model) : model_(model), watch_(model), outages_(model, explain) {
    watch_.began.listen([this](const Outage& outage) { outages_.add(outage); });
    model.log.heard.listen([this](const LogLine& line) {
      went_unanswered_ |= is_any(line, {Message::Kind::timeout, Message::Kind::keep_alive_expired,
                                        Message::Kind::cm_failed});
    });
    model.sessions.timed_out.listen([this](const Timeout&) { went_unanswered_ = true; });
    model.feed.on<event::Completion>([this](const event::Completion& e) {
      went_unanswered_ |= e.status == kernel::kRetriesExceeded;
    });
    model.feed.on<event::CmEvent>([this](const event::CmEvent& e) {
      went_unanswered_ |= e.status < 0 && e.cm_event != kernel::kRejected;
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::object_add});
    // An older trace has no port events, but can show that no connection suffered.
    if (model_.recording.probe(Hook::device_event) != nullptr || went_unanswered_) {
      conclusion.needs({Hook::device_event});
    } else {
      conclusion.needs({Hook::cm_event});
      conclusion.needs_of_consumers(Evidence::timeouts, "timeouts");
      conclusion.needs_for_processes(Evidence::process_completions, "completions");
    }
    if (went_unanswered_) needs_interfaces(conclusion);
    conclusion.reads_log();
    outages_.conclude(conclusion);
  }

 private:
  using Of = Outage::Of;
  using Standing = Finding::Standing;

  void needs_interfaces(Conclusion& conclusion) const {
    for (const auto& [device, use] : model_.routes.uses()) {
      // In another network namespace the recorder finds no MTU, and hears of no change.
      const bool foreign =
          device->interfaces.size() == 1 && model_.routes.interface_mtu(device) == 0;
      if (foreign || model_.recording.setting("recorder", "links") != "watched")
        conclusion.cannot_tell("the interfaces and their addresses were not watched throughout");
    }
  }

  static std::string subject_of(const Outage& outage) {
    if (outage.of == Of::address)
      return outage.inferred ? outage.name : "the address " + outage.name;
    if (outage.of == Of::device) return "the device " + outage.name;
    if (outage.of == Of::interface) return "the interface " + outage.name;
    return outage.port == 0 ? "the link of " + outage.name
                            : fmt::format("port {} of {}", outage.port, outage.name);
  }

  static void explain(Conclusion& conclusion, const Outage& outage) {
    const Outage::Course& course = *outage.course;
    const std::string what = subject_of(outage);
    const bool removed = outage.of == Of::address || outage.of == Of::device;
    const bool timed = course.came_back && !outage.inferred &&
                       (!outage.line || outage.line->stamp().clock != LogClock::none);
    const std::string title = timed
                                  ? fmt::format("{} was {} for {}", what, removed ? "gone" : "down",
                                                time_text(*course.end - outage.begin))
                                  : what + (removed ? " was removed" : " went down");
    Episode episode;
    if (outage.line) episode.add(*outage.line);
    Finding& finding = outage.line ? conclusion.add(title, scene_at(episode, *outage.line))
                                   : conclusion.add(title, outage.begin, outage.begin);
    finding.depth = Depth::link;
    finding.stands_in = true;
    finding.signature = what;
    finding.facts["came_back"] = course.came_back;
    if (timed) finding.facts["seconds"] = seconds(*course.end - outage.begin);
    if (outage.line && !outage.device) {
      // A port that nobody uses may stay down for good, so only what follows soon counts.
      finding.end = std::min(course.end.value_or(Time::max()), outage.begin + 1min);
      finding.standing = Standing::else_nothing;
      finding.links.push_back(kAnyLoggedTrouble);
      finding.blame("this link carried the connections that failed next; the log does not say so.",
                    false);
      finding.advice = kCheckTheLink;
      return;
    }
    describe_users(conclusion, finding, outage);
    explain_why(finding, outage);
    finding.standing = standing_of(conclusion.model(), outage);
  }

  static void describe_users(const Conclusion& conclusion, Finding& finding, const Outage& outage) {
    const DeviceUsers& users = outage.users;
    conclusion.quote_log(finding);
    // The recorder hears of an interface a moment after its packets have begun to fail.
    if (!outage.line && outage.of != Of::device) finding.begin -= 500ms;
    finding.end = outage.course->end.value_or(conclusion.model().feed.now());
    finding.links.insert(finding.links.end(), users.links.begin(), users.links.end());
    if (outage.inferred) return;
    if (outage.device) {
      finding.links.push_back(device_link(outage.name));
      finding.links.push_back(port_link(outage.name, 0));
      finding.links.push_back(port_link(outage.name, std::max(outage.port, 1U)));
    }
    if (const QpPtr& qp = users.example) {
      finding.facts["device"] = qp->device->name;
      // What others send to it, or a process's QP that has no session.
      if (outage.of != Of::device && local_address(*qp) != Gid{})
        finding.links.push_back(address_link(local_address(*qp)));
      if (!outage.device) finding.links.push_back(address_link(remote_address(*qp)));
    }
    if (outage.device) finding.facts["device"] = outage.name;
    finding.facts["qps"] = users.qps;
    if (outage.port != 0) finding.facts["port"] = outage.port;
    finding.say(fmt::format(
        "That was {}, with {} on it{}.{}", when_text(conclusion.model(), outage.begin),
        counted(users.qps, "QP"),
        users.sessions.empty() ? "" : fmt::format(", such as those of {}", *users.sessions.begin()),
        outage.course->came_back || outage.of == Of::device ? "" : " It did not come back."));
  }

  static void explain_why(Finding& finding, const Outage& outage) {
    const std::string& interface = outage.course->interface;
    if (!interface.empty()) finding.facts["interface"] = interface;
    const auto tell = [&](std::string_view sort, std::string cause, std::string advice) {
      finding.facts["sort"] = sort;
      finding.blame(std::move(cause), !outage.inferred);
      finding.advice = std::move(advice);
    };
    if (outage.of == Of::device) {
      tell("device-removed", "its connections end with it, and so does their I/O.",
           "disconnect first; `rdma monitor` shows when a device goes.");
    } else if (outage.of == Of::address) {
      tell("address-removed",
           outage.inferred ? "the address that it had connected from was no longer this machine's."
                           : "no packet could leave from that address, or reach it.",
           "`ip monitor address` shows when it goes; look at DHCP and the network manager.");
    } else if (outage.course->why == Outage::Why::taken_down) {
      tell("interface-down", fmt::format("somebody took {} down.", interface),
           fmt::format("`ip monitor link dev {}` shows when; look at the network manager's log.",
                       interface));
    } else if (outage.course->why == Outage::Why::carrier) {
      tell("carrier-lost", interface + " had lost its carrier, so no packet could pass.",
           fmt::format("check the cable and the switch's port; "
                       "/sys/class/net/{}/carrier_down_count counts such losses.",
                       interface));
    } else {
      tell("port-down", "no packet could pass while the link was down.",
           std::string(kCheckTheLink));
    }
  }

  static Standing standing_of(const Model& model, const Outage& outage) {
    const Outage::Course& course = *outage.course;
    const bool wanted =
        outage.of == Of::device ||
        (course.came_back && (outage.of == Of::address || course.why == Outage::Why::taken_down));
    const std::optional<size_t> test = model.tests.at(outage.begin);
    if (outage.users.qps == 0 && !outage.inferred) return Standing::else_nothing;
    if (wanted && test && model.tests.all()[*test].status != "fail") return Standing::excused;
    if (outage.of == Of::device)
      return failed_io(model, outage) ? Standing::always : Standing::else_recovered;
    return course.end ? Standing::else_recovered : Standing::else_found;
  }

  static bool failed_io(const Model& model, const Outage& removal) {
    // The kernel destroys a process's QPs under it.
    bool failed = removal.users.example->owner.pid != 0;
    model.log.visit(removal.begin, removal.course->end.value_or(removal.begin) + 1s,
                    [&](const LogLine& line) {
                      failed |= line.kind == Message::Kind::io_error;
                      return !failed;
                    });
    return failed;
  }

  static constexpr std::string_view kCheckTheLink =
      "check the cable, the switch's port, and whether somebody took the interface down; "
      "`ethtool -S` counts the link's own failures.";

  const Model& model_;
  Outages watch_;
  Incidents<Outage> outages_;
  bool went_unanswered_ = false;  // as requests do while a link is down
};

}  // namespace

RT_DEFINE_CHECK(link_down, LinkDown)

}  // namespace rdmatrace
