// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/runs/latency_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyzers/findings/phrases.h"
#include "analyzers/report.h"

namespace rdmatrace {
namespace {

std::string queue_text(const Qp& qp) {
  if (!qp.channel) return qp_text(qp);
  const bool has_host = qp.channel->target && qp.connection && qp.connection->remote.ip != Gid{};
  return channel_text(*qp.channel) + (has_host ? " of " + ip_text(qp.connection->remote.ip) : "");
}

// The two ends may be in different traces.
class QueueEnds {
 public:
  explicit QueueEnds(const std::vector<const Model*>& models) {
    for (const Model* model : models) {
      for (const Traffic::Queue& queue : model->traffic.queues()) {
        by_qp_[queue.qp.get()] = &queue;
        if (has_ports(*queue.qp)) by_connection_.emplace(queue.qp->connection->identity(), &queue);
      }
    }
  }

  const Traffic::Queue* peer_of(const Traffic::Queue& queue) const {
    if (const auto local = by_qp_.find(queue.qp->life->peer.lock().get()); local != by_qp_.end())
      return local->second;
    if (!has_ports(*queue.qp)) return nullptr;
    for (auto [end, last] = by_connection_.equal_range(queue.qp->connection->identity());
         end != last; ++end) {
      if (end->second != &queue) return end->second;
    }
    return nullptr;
  }

 private:
  static bool has_ports(const Qp& qp) { return qp.connection && qp.connection->remote.port != 0; }

  std::map<const Qp*, const Traffic::Queue*> by_qp_;
  std::multimap<uint64_t, const Traffic::Queue*> by_connection_;
};

QueueLatency describe_queue(const Traffic::Queue& queue, const Traffic::Queue* peer, Time start) {
  const Flow& flow = queue.total[main_stage(queue.total)];
  QueueLatency latency{0,          queue_text(*queue.qp),  queue.qp->device->name, flow.requests,
                       flow.bytes, figures_of(queue.total)};
  const StageFigures theirs = peer == nullptr ? StageFigures() : figures_of(peer->total);
  latency.delay = locate_delay(latency.stages, theirs);
  if (latency.stages[RT_STAGE_COMMAND]) latency.stages[RT_STAGE_BACKING] = theirs[RT_STAGE_BACKING];
  latency.told_by_host = theirs[RT_STAGE_COMMAND].has_value();
  latency.points = queue.points;
  for (Traffic::Point& point : latency.points) point.time -= start;
  return latency;
}

double time_waited(const QueueLatency& queue) {
  for (const rt_stage stage : kStagesInOrder) {
    if (const auto& figures = queue.stages[stage])
      return static_cast<double>(figures->requests) * seconds(figures->median) +
             seconds(figures->max);
  }
  return 0;
}

std::vector<std::string> happened_during(const Traffic::Slow& slow, const Model& model,
                                         size_t trace, const Report& report) {
  constexpr size_t kMostTold = 6;
  const Time begin = slow.request.begin;
  const Time end = slow.request.end();
  std::vector<std::string> told;
  const auto tell = [&](Time from, Time to, const auto& words) {
    if (from > end || to < begin || told.size() == kMostTold) return;
    std::string text = words();
    if (std::find(told.begin(), told.end(), text) == told.end()) told.push_back(std::move(text));
  };
  for (const auto* findings : {&report.findings, &report.known, &report.recovered}) {
    for (const Finding& finding : *findings) {
      if (finding.trace != trace) continue;
      const auto words = [&] { return finding.kind + ": " + finding.title; };
      if (finding.moments.empty()) tell(finding.begin, finding.end, words);
      for (const auto& [from, to] : finding.moments) tell(from, to, words);
    }
  }
  for (const auto* timings : {&report.resets, &report.teardowns}) {
    for (const Timing& timing : *timings) {
      if (timing.trace != trace) continue;
      tell(model.start + timing.start, model.start + timing.start + timing.total, [&] {
        return fmt::format("{} of {}, {}", timing.kind, timing.subject, time_text(timing.total));
      });
    }
  }
  if (const auto rises = model.counters.rises().find(slow.qp->device);
      rises != model.counters.rises().end()) {
    for (const Counters::Rise& rise : rises->second) {
      if (!rise.names_trouble()) continue;
      tell(rise.from, rise.to,
           [&] { return fmt::format("{} rose on {}", rise.name, slow.qp->device->name); });
    }
  }
  model.log.visit(begin, end, [&](const LogLine& line) {
    tell(begin, end, [&] { return "logged: " + line.text; });
    return told.size() < kMostTold;
  });
  return told;
}

}  // namespace

LatencyReport report_latencies(const std::vector<const Model*>& models, const Report& report) {
  constexpr size_t kSlowestTold = 5;
  LatencyReport latencies;
  const QueueEnds ends(models);
  for (size_t trace = 0; trace < models.size(); ++trace) {
    const Model& model = *models[trace];
    latencies.has_unlisted_queues |= model.traffic.has_unlisted_queues();
    for (const Traffic::Queue& queue : model.traffic.queues())
      latencies.queues.emplace_back(describe_queue(queue, ends.peer_of(queue), model.start)).trace =
          trace;
    for (const Traffic::Slow& slow : model.traffic.slowest()) {
      latencies.slowest.push_back({trace, queue_text(*slow.qp), slow.request, slow.stage,
                                   slow.delay, happened_during(slow, model, trace, report)});
      latencies.slowest.back().request.begin -= model.start;
    }
  }
  std::stable_sort(latencies.queues.begin(), latencies.queues.end(),
                   [](const auto& a, const auto& b) { return time_waited(a) > time_waited(b); });
  std::stable_sort(latencies.slowest.begin(), latencies.slowest.end(),
                   [](const auto& a, const auto& b) { return a.request.took > b.request.took; });
  latencies.slowest.resize(std::min(latencies.slowest.size(), kSlowestTold));
  return latencies;
}

std::string_view stage_text(rt_stage stage) {
  constexpr std::array kTexts{"post to completion", "command to reply", "backing device"};
  return kTexts.at(stage);
}

}  // namespace rdmatrace
