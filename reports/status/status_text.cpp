// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/status/status_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/strings.h"
#include "base/text.h"

namespace rdmatrace {
namespace {

using StatusLines = std::vector<std::string>;

constexpr std::string_view kQueueRow =
    "  {:<10.10} {:<5.5} {:>5} {:>5} {:>4} {:>6}  {:>5} {:>5} {:>5}  {:>5} {:>5} {:>5}";

// Five characters at most: "12.3k".
std::string short_number(std::optional<double> number) {
  if (!number) return "-";
  constexpr std::string_view kPrefixes = " kMGTP";
  size_t prefix = 0;
  for (; *number >= 999.5 && prefix + 1 < kPrefixes.size(); ++prefix) *number /= 1000;
  const bool fraction = *number != 0 && *number < (prefix == 0 ? 9.95 : 99.95);
  return fmt::format("{:.{}f}{}", *number, fraction ? 1 : 0,
                     prefix == 0 ? "" : kPrefixes.substr(prefix, 1));
}

// The same: "200ms".
std::string short_time(std::optional<Duration> time) {
  if (!time) return "-";
  const double micros = static_cast<double>(time->count()) / 1e3;
  const auto [unit, value] = micros < 999.5     ? std::pair("us", micros)
                             : micros < 999.5e3 ? std::pair("ms", micros / 1e3)
                             : micros < 999.5e6 ? std::pair("s", micros / 1e6)
                             : micros < 6e9     ? std::pair("m", micros / 60e6)
                                                : std::pair("h", micros / 3600e6);
  return fmt::format("{:.{}f}{}", value, value < 9.95 ? 1 : 0, unit);
}

double weight_of(const Status::Queue& queue, StatusView::Order order) {
  using Order = StatusView::Order;
  const auto& latency = queue.reply() ? queue.reply() : queue.latency[RT_STAGE_WIRE];
  switch (order) {
    case Order::name: return 0;
    case Order::requests: return queue.requests_per_second.value_or(-1);
    case Order::bytes: return queue.bytes_per_second.value_or(-1);
    case Order::open: return static_cast<double>(queue.open.value_or(0));
    case Order::oldest: return seconds(queue.oldest.value_or(Duration()));
    case Order::latency: return latency ? seconds(latency->p99) : -1;
  }
  return 0;
}

// A session goes by its first queue.
std::vector<Status::Session> chosen_sessions(const Status& status, const StatusView& view) {
  const auto matches = [&](const auto&... texts) { return (contains(texts, view.filter) || ...); };
  std::vector<Status::Session> sessions;
  for (Status::Session session : status.sessions) {
    if (!matches(session.name, session.state, session.service)) {
      std::erase_if(session.queues, [&](const auto& queue) {
        return !matches(queue.name, queue.state, queue.device);
      });
      if (session.queues.empty()) continue;
    }
    std::stable_sort(session.queues.begin(), session.queues.end(),
                     [&](const auto& a, const auto& b) {
                       return weight_of(a, view.order) > weight_of(b, view.order);
                     });
    sessions.push_back(std::move(session));
  }
  const auto weight = [&](const Status::Session& session) {
    return session.queues.empty() ? 0 : weight_of(session.queues.front(), view.order);
  };
  std::stable_sort(sessions.begin(), sessions.end(),
                   [&](const auto& a, const auto& b) { return weight(a) > weight(b); });
  return sessions;
}

// The keep-alives of an idle session are no wait worth a word.
bool waits_much(const Status::Queue& queue) {
  const auto& commands = queue.latency[RT_STAGE_COMMAND];
  return commands && queue.requests_per_second.value_or(0) * seconds(commands->median) >= 0.1;
}

std::string session_line(const Status::Session& session) {
  const auto busiest = std::max_element(
      session.queues.begin(), session.queues.end(),
      [](const auto& a, const auto& b) { return a.requests_per_second < b.requests_per_second; });
  std::string line = session.name;
  if (!session.state.empty()) line += " " + session.state;
  if (busiest != session.queues.end()) line += " on " + busiest->device;
  if (busiest != session.queues.end() && busiest->delay != Delay::unknown && waits_much(*busiest))
    line += fmt::format(", waits {}", delay_text(busiest->delay));
  return session.service.empty() ? line : line + "; " + session.service;
}

std::string queue_line(const Status::Queue& queue) {
  const auto of = [](const std::optional<LatencyFigures>& figures, Duration LatencyFigures::*one) {
    return short_time(figures ? std::optional(*figures.*one) : std::nullopt);
  };
  const std::optional<LatencyFigures>& wire = queue.latency[RT_STAGE_WIRE];
  return fmt::format(kQueueRow, queue.name, queue.state.empty() ? "-" : queue.state,
                     short_number(queue.requests_per_second), short_number(queue.bytes_per_second),
                     queue.open ? std::to_string(*queue.open) : "-", short_time(queue.oldest),
                     of(queue.reply(), &LatencyFigures::median),
                     of(queue.reply(), &LatencyFigures::p99),
                     of(queue.reply(), &LatencyFigures::max), of(wire, &LatencyFigures::median),
                     of(wire, &LatencyFigures::p99), of(wire, &LatencyFigures::max));
}

StatusLines device_lines(const Status& status) {
  StatusLines lines;
  for (const Status::Device& device : status.devices) {
    std::string line = device.name + ":";
    for (const auto& [port, state] : device.ports) line += fmt::format(" port {} {},", port, state);
    lines.push_back(
        fmt::format("{} {} of {} MRs", line, grouped(device.mrs), grouped(device.max_mrs)));
    std::vector<std::string> rising;
    rising.reserve(device.rising.size());
    for (const auto& [name, amount] : device.rising)
      rising.push_back(fmt::format("{} +{}", name, grouped(amount)));
    if (!rising.empty()) lines.push_back(fmt::format("  rising: {}", fmt::join(rising, ", ")));
  }
  return lines.empty() ? StatusLines{"No RDMA device."} : lines;
}

StatusLines call_lines(const Status& status) {
  StatusLines lines{status.calls.empty() ? "No call is open." : "Open calls:"};
  for (const auto& [function, subject, thread, age] : status.calls) {
    lines.push_back(fmt::format("  {:>5}  {} (tid {}){}", short_time(age), function, thread,
                                subject.empty() ? "" : ", " + subject));
  }
  return lines;
}

StatusLines finding_lines(const Status& status) {
  StatusLines lines{status.findings.empty() ? "No finding so far." : "Latest findings:"};
  for (const auto& [finding, ago] : status.findings) {
    const std::string when = ago == Duration() ? "now" : short_time(ago) + " ago";
    lines.push_back(fmt::format("  {:>9}  {}: {}", when, finding.kind, finding.title));
  }
  return lines;
}

void keep_at_most(StatusLines& lines, size_t most) {
  if (lines.size() <= most) return;
  const size_t hidden = lines.size() - most + 1;
  lines.resize(most);
  lines.back() = fmt::format("  ... {} more", hidden);
}

}  // namespace

std::string_view order_name(StatusView::Order order) {
  constexpr std::array<std::string_view, StatusView::kOrders> kNames{"name", "requests", "bytes",
                                                                     "open", "oldest",   "latency"};
  return kNames.at(static_cast<size_t>(order));
}

std::vector<std::string> status_lines(const Status& status, StatusView& view) {
  StatusLines devices = device_lines(status);
  StatusLines calls = call_lines(status);
  StatusLines findings = finding_lines(status);
  for (StatusLines* part : {&devices, &calls, &findings})
    keep_at_most(*part, std::max<size_t>(view.height / 6, 2));
  StatusLines rows;
  for (const Status::Session& session : chosen_sessions(status, view)) {
    rows.push_back(session_line(session));
    for (const Status::Queue& queue : session.queues) rows.push_back(queue_line(queue));
  }
  if (rows.empty())
    rows.emplace_back(view.filter.empty() ? "No QP is in use." : "Nothing matches.");

  StatusLines lines{fmt::format("{}, watched for {}{}", status.host, time_text(status.watched),
                                status.interval == Duration()
                                    ? "; requests are not timed"
                                    : "; figures of the last " + time_text(status.interval))};
  lines.insert(lines.end(), devices.begin(), devices.end());
  lines.push_back(fmt::format("{:>61}{:>19}", "command to reply", "post to completion"));
  lines.push_back(fmt::format(kQueueRow, "", "state", "req/s", "B/s", "open", "oldest", "50%",
                              "99%", "max", "50%", "99%", "max"));
  const size_t taken = lines.size() + 1 + calls.size() + findings.size();
  const size_t room = std::max<size_t>(view.height - std::min(view.height, taken), 2);
  view.first_row = std::min(view.first_row, rows.size() - std::min(rows.size(), room));
  rows.erase(rows.begin(), rows.begin() + static_cast<ptrdiff_t>(view.first_row));
  keep_at_most(rows, room);
  rows.emplace_back();
  for (const StatusLines* part : {&rows, &calls, &findings})
    lines.insert(lines.end(), part->begin(), part->end());

  lines.resize(std::min(lines.size(), view.height));
  for (std::string& line : lines) {
    line = printable(line);
    if (line.size() > view.width) line = line.substr(0, std::max<size_t>(view.width, 1) - 1) + ">";
  }
  return lines;
}

std::string status_text(const Status& status) {
  StatusView view;
  return fmt::format("{}\n", fmt::join(status_lines(status, view), "\n"));
}

}  // namespace rdmatrace
