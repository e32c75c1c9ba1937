// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A storage command timed out: how far did it get in RDMA?
#include "analyzers/checks/registry.h"
#include "analyzers/findings/backing_devices.h"
#include "analyzers/findings/conclusion.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

struct Timeout {
  event::CommandTimeout command;
  ControllerPtr controller;
  QpPtr qp;
  QpLifePtr life;
  QpLife at_timeout;  // error recovery empties the queues at once
  bool taken_down;
  bool after_removal;          // of a port or a device, in its QP's life
  std::optional<Time> closed;  // when its connection was
};

struct Progress {
  std::string_view verdict;
  std::string_view words;
  std::string_view cause;
  std::string_view advice;
};

constexpr Progress kNeverSent{
    "never-sent", "never sent", "the command did not leave this machine.",
    "look at the host's driver: it took the request and did not send it."};
constexpr Progress kNoReply{"sent-no-reply", "sent, no reply",
                            "the command was sent, and no reply has come.",
                            "look at the target and its backing device; record there too, and "
                            "analyze both traces together."};
constexpr Progress kUnacknowledged{
    "sent-no-reply", "sent, no reply",
    "the command was sent, and the peer has not even acknowledged it.",
    "look at the network, and whether the target's QP still exists."};
constexpr Progress kNotReaped{"completed-not-reaped", "completed but not reaped",
                              "completions lie in the CQ, and nobody polls them.",
                              "look at the host's CQ interrupt and its polling context."};
constexpr Progress kNothing{"nothing-outstanding", "nothing outstanding in RDMA",
                            "RDMA has finished with this command, or never got it.",
                            "look above RDMA: at nvme and the block layer."};
constexpr Progress kSendOpen{
    "send-not-completed", "its send has not completed",
    "the command was never sent, or its completion was not reaped; only rxe's queues would tell "
    "which.",
    "look at the adapter's counters in the trace, and at the host's CQ interrupt."};

constexpr Progress kClosed{
    "connection-closed", "its connection was closed",
    "the connection had been closed, and nvme left the command to wait for its timeout.",
    "report it to nvme's maintainers: a controller that is connecting ignores a disconnect."};

const Progress& progress_of(const Timeout& timeout) {
  const auto& queues = timeout.at_timeout.queues;
  // Error recovery fails a live controller's commands in less time than this.
  if (timeout.closed && time_of(timeout.command) - *timeout.closed >= 1s &&
      timeout.command.state == kernel::kConnecting)
    return kClosed;
  if (timeout.command.awaited == 0) return kNothing;
  if (queues && queues->in_send_cq + queues->in_recv_cq != 0) return kNotReaped;
  if (timeout.command.awaited == 1) return kNoReply;
  if (!queues) return kSendOpen;
  // The oldest command times out first, and requests leave in order.
  return queues->sq_used > queues->sq_unsent ? kUnacknowledged : kNeverSent;
}

std::string command_text(const event::CommandTimeout& command) {
  constexpr uint32_t kFabrics = 0x7f;
  static const std::map<uint32_t, std::string> fabrics{{0, "Property Set"},
                                                       {1, "Connect"},
                                                       {4, "Property Get"},
                                                       {5, "Authentication Send"},
                                                       {6, "Authentication Receive"}};
  static const std::map<uint32_t, std::string> admin{
      {2, "Get Log Page"}, {6, "Identify"}, {9, "Set Features"}, {0x18, "Keep Alive"}};
  static const std::map<uint32_t, std::string> io{
      {0, "Flush"}, {1, "Write"}, {2, "Read"}, {8, "Write Zeroes"}, {9, "Dataset Management"}};
  const auto& names = command.opcode == kFabrics ? fabrics : command.qid == 0 ? admin : io;
  const auto found = names.find(command.opcode == kFabrics ? command.fabrics_type : command.opcode);
  return found == names.end() ? "command " + hex(command.opcode) : found->second;
}

class CommandTimeout : public Check {
 public:
  explicit CommandTimeout(Model& model) : backing_(model.feed) {
    model.feed.on<event::CommandTimeout>([this, &model](const event::CommandTimeout& e) {
      const QpPtr qp = model.objects.qp(e.qp);
      timeouts_.add({e,
                     model.objects.controller(e.ctrl),
                     qp,
                     qp ? qp->life : nullptr,
                     {},
                     qp && was_taken_down(*qp, *qp->life, time_of(e)),
                     qp && model.operations.removal_since(qp->born),
                     qp && qp->connection ? qp->connection->taken_down : std::nullopt});
    });
    // These follow their timeout directly, on its thread.
    model.feed.on<event::QpCounts>([this](const event::QpCounts& e) {
      if (Timeout* timeout = waiting_for(e)) timeout->at_timeout.counts = e;
    });
    model.feed.on<event::RxeQueues>([this](const event::RxeQueues& e) {
      if (Timeout* timeout = waiting_for(e)) timeout->at_timeout.queues = e;
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs({Hook::nvme_timeout});
    for (const Timeout& timeout : conclusion.all_of(timeouts_)) explain(conclusion, timeout);
  }

 private:
  template <typename E>
  Timeout* waiting_for(const E& e) {
    auto& kept = timeouts_.kept();
    if (Event(e.header).hook() != Hook::nvme_timeout || timeouts_.dropped() != 0) return nullptr;
    const auto found = std::find_if(kept.rbegin(), kept.rend(), [&](const Timeout& timeout) {
      return timeout.command.qp == e.qp && timeout.command.header.tid == e.header.tid;
    });
    return found == kept.rend() ? nullptr : &*found;
  }

  void explain(Conclusion& conclusion, const Timeout& timeout) const {
    const Model& model = conclusion.model();
    const event::CommandTimeout& command = timeout.command;
    const Time time = time_of(command);
    const Progress& progress = progress_of(timeout);
    const std::string queue = queue_text({false, command.qid, 0, timeout.controller, ""});
    Finding& finding = conclusion.add(
        fmt::format("{} timed out on {}: {}", command_text(command), queue, progress.words), time,
        time, timeout.qp ? std::optional(origin_of(*timeout.qp)) : std::nullopt);
    finding.depth = Depth::timeout;
    finding.reach = 2min;
    finding.signature = progress.verdict;
    finding.facts = {{"verdict", progress.verdict},
                     {"command", command_text(command)},
                     {"queue", command.qid},
                     {"tag", command.tag},
                     {"outstanding", outstanding_facts(timeout.at_timeout)}};
    finding.links.push_back(consumer_link({0, "nvme_rdma"}));
    if (timeout.qp) {
      add_qp_facts(finding.facts, *timeout.qp);
      link_to(finding, *timeout.qp, *timeout.life);
    }
    if (const std::string text = outstanding_text(timeout.at_timeout); !text.empty()) {
      finding.say(
          fmt::format("At that moment, on QP {}, {}.", timeout.qp ? timeout.qp->qp_num : 0, text));
    }
    if (&progress == &kClosed) {
      finding.facts["closed_seconds_before"] = seconds(time - *timeout.closed);
      finding.say(
          fmt::format("The connection was closed {} before.", time_text(time - *timeout.closed)));
    }
    finding.blame(std::string(progress.cause));
    finding.advice = progress.advice;
    if (timeout.controller) {
      const Controller& controller = *timeout.controller;
      const std::string subsystem(text_of(controller.facts.subsystem));
      link_to(finding, controller);
      finding.links.push_back(subsystem_link(subsystem));
      if (&progress == &kNoReply) blame_backing_device(finding, subsystem, time);
      // A command that was under way when its connection was taken away gets no reply.
      const bool asked = (timeout.taken_down && &progress != &kClosed) || timeout.after_removal;
      finding.recovered = asked && (controller.last_live > time || controller.deleted);
    }
    for (const auto& stack : model.watchdog.workers_between(time, time + 1s)) {
      if (&progress != &kNotReaped || !stack->has_function("ib_cq_poll_work")) continue;
      show_stack(finding, fmt::format("The CQ worker {} is busy:", stack->task), *stack);
    }
    conclusion.quote_log(finding);
  }

  void blame_backing_device(Finding& finding, const std::string& subsystem, Time time) const {
    auto devices = backing_.suspects(subsystem, time, time + 1s);
    std::erase_if(devices, [](const BackingDevice& device) { return !device.holds_io(); });
    if (devices.empty()) return;
    finding.facts["backing_device"] = devices.front().path;
    finding.blame(fmt::format("the target waits for its backing device {}.", backing_text(devices)),
                  false);
    finding.advice = "look at the backing device; RDMA has done its part.";
  }

  BackingDevices backing_;
  Incidents<Timeout> timeouts_;
};

}  // namespace

RT_DEFINE_CHECK(command_timeout, CommandTimeout)

}  // namespace rdmatrace
