// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A port went down, and connections suffered.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/model/driver.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

class LinkDown : public Check {
 public:
  explicit LinkDown(Model& model) : model_(model), outages_(model, explain) {
    model.feed.on<event::AsyncEvent>([this](const event::AsyncEvent& e) {
      const DevicePtr device = model_.objects.live_device(e.device);
      if (!device) return;
      if (e.async_event == kernel::kPortError) begin(device, e.port, std::nullopt);
      if (e.async_event == kernel::kPortActive) end(device->name, e.port);
    });
    model.objects.on_device_death([this](const DevicePtr& device) { end(device->name, 0, false); });
    model.log.heard.listen([this](const LogLine& line) { read(line); });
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
    conclusion.reads_log();
    outages_.conclude(conclusion);
  }

 private:
  struct Course {
    std::optional<Time> end;
    bool came_back = false;
  };
  struct Outage {
    Time begin;
    std::string name;  // of the device, or else of the interface
    DevicePtr device;
    uint32_t port;  // 0 if unknown
    DeviceUsers users;
    std::optional<LogLine> line;  // if only that tells of it
    std::shared_ptr<Course> course;
  };

  // The line is all that a log and an older trace have.
  void read(const LogLine& line) {
    went_unanswered_ |= is_any(line, {Message::Kind::timeout, Message::Kind::keep_alive_expired,
                                      Message::Kind::cm_failed});
    if (line.kind != Message::Kind::link_down && line.kind != Message::Kind::link_up) return;
    const Recording::Probe* probe = model_.recording.probe(Hook::device_event);
    if (line.beside_probes && probe != nullptr && probe->state == RT_PROBE_ARMED) return;
    const std::vector<DevicePtr> devices =
        model_.objects.devices_of(driver_named(line.source), line.value("adapter"));
    const DevicePtr device = devices.size() == 1 ? devices[0] : nullptr;
    if (line.kind == Message::Kind::link_down) return begin(device, 0, line);
    end(device ? device->name : line.value("link"), 0);
  }

  void begin(const DevicePtr& device, uint32_t port, const std::optional<LogLine>& line) {
    constexpr size_t kMaxOpen = 4096;
    const std::string name = device ? device->name : line->value("link");
    if (open_.size() == kMaxOpen || open_.contains({name, port})) return;
    const auto course = open_[{name, port}] = std::make_shared<Course>();
    outages_.add({model_.feed.now(), name, device, port,
                  device ? DeviceUsers(model_.objects, *device, port) : DeviceUsers(), line,
                  course});
  }

  void end(const std::string& name, uint32_t port, bool came_back = true) {
    auto open = open_.lower_bound({name, port});
    while (open != open_.end() && open->first.first == name &&
           (port == 0 || open->first.second == port)) {
      *open->second = {model_.feed.now(), came_back};
      open = open_.erase(open);
    }
  }

  static void explain(Conclusion& conclusion, const Outage& outage) {
    const Course& course = *outage.course;
    const std::string what = outage.port == 0
                                 ? "the link of " + outage.name
                                 : fmt::format("port {} of {}", outage.port, outage.name);
    const bool timed = !outage.line || outage.line->stamp.clock != LogClock::none;
    const std::string title =
        course.came_back && timed
            ? fmt::format("{} was down for {}", what, time_text(*course.end - outage.begin))
            : what + " went down";
    Episode episode;
    if (outage.line) episode.add(*outage.line);
    Finding& finding = outage.line ? conclusion.add(title, scene_at(episode, *outage.line))
                                   : conclusion.add(title, outage.begin, outage.begin);
    finding.depth = Depth::link;
    finding.stands_in = true;
    finding.signature = what;
    finding.facts["came_back"] = course.came_back;
    if (course.came_back && timed) finding.facts["seconds"] = seconds(*course.end - outage.begin);
    finding.advice =
        "check the cable, the switch's port, and whether somebody took the interface down; "
        "`ethtool -S` counts the link's own failures.";
    if (outage.device) {
      describe_device(conclusion, finding, outage);
    } else {
      // A port that nobody uses may stay down for good, so only what follows soon counts.
      finding.end = std::min(course.end.value_or(Time::max()), outage.begin + 1min);
      finding.standing = Finding::Standing::else_nothing;
      finding.links.push_back(kAnyLoggedTrouble);
      finding.blame("this link carried the connections that failed next; the log does not say so.",
                    false);
    }
  }

  static void describe_device(const Conclusion& conclusion, Finding& finding,
                              const Outage& outage) {
    using Standing = Finding::Standing;
    const DeviceUsers& users = outage.users;
    conclusion.quote_log(finding);
    finding.end = outage.course->end.value_or(conclusion.model().feed.now());
    finding.standing = users.qps == 0       ? Standing::else_nothing
                       : outage.course->end ? Standing::else_recovered
                                            : Standing::else_found;
    finding.links.insert(finding.links.end(), users.links.begin(), users.links.end());
    finding.links.push_back(port_link(outage.name, 0));
    finding.links.push_back(port_link(outage.name, std::max(outage.port, 1U)));
    finding.facts.update({{"device", outage.name}, {"qps", users.qps}});
    if (outage.port != 0) finding.facts["port"] = outage.port;
    finding.say(fmt::format(
        "It went down {}, with {} on it{}.{}", when_text(conclusion.model(), outage.begin),
        counted(users.qps, "QP"),
        users.sessions.empty() ? "" : fmt::format(", such as those of {}", *users.sessions.begin()),
        outage.course->came_back ? "" : " It did not come back."));
    finding.blame("no packet could pass while the link was down.");
  }

  const Model& model_;
  Incidents<Outage> outages_;
  bool went_unanswered_ = false;  // as requests do while a link is down
  std::map<std::pair<std::string, uint32_t>, std::shared_ptr<Course>> open_;
};

}  // namespace

RT_DEFINE_CHECK(link_down, LinkDown)

}  // namespace rdmatrace
