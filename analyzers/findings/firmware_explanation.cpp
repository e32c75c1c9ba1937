// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/firmware_explanation.h"

#include <algorithm>

#include <fmt/format.h>
#include "analyzers/findings/phrases.h"
#include "analyzers/model/log/episodes.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

std::string refusal_text(const FailedCommand& failure) {
  const FirmwareTable::Status* status = failure.known_status();
  return fmt::format("{}status {}{}", status == nullptr ? "" : fmt::format("{}, ", status->text),
                     hex(failure.status),
                     failure.syndrome == 0 ? "" : ", syndrome " + hex(failure.syndrome));
}

std::string refusal_advice(const FailedCommand& failure) {
  const FirmwareTable::Status* status = failure.known_status();
  const std::string_view ask = failure.syndrome == 0
                                   ? "ask the adapter's maker what the status means there."
                                   : "ask the adapter's maker what the syndrome means.";
  switch (status == nullptr ? FirmwareTable::Status::other : status->sort) {
    case FirmwareTable::Status::limit: return fmt::format("use less of the adapter, or {}", ask);
    case FirmwareTable::Status::parameter:
      return fmt::format("check that this adapter and firmware {}. Then {}",
                         modifies_a_qp(failure.command) ? "support the QP's attributes"
                         : contains(command_name(failure.command), "KEY")
                             ? "have the feature; fewer queues will not help"
                             : "have the feature",
                         ask);
    default: return std::string(ask);
  }
}

std::vector<std::pair<uint32_t, CommandCost>> costliest_first(const CommandCosts& commands) {
  std::vector<std::pair<uint32_t, CommandCost>> sorted(commands.begin(), commands.end());
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const auto& a, const auto& b) { return a.second.total > b.second.total; });
  return sorted;
}

uint32_t number_in(const LogLine& line, const std::string& name) {
  const std::string text = line.value(name);
  return text.starts_with("0x") ? parse_number<uint32_t>(text.substr(2), 16).value_or(0)
                                : parse_number<uint32_t>(text).value_or(0);
}

}  // namespace

std::string adapter_text(const Model& model, const std::string& adapter) {
  const std::string version = model.recording.setting("device/" + adapter, "fw_ver");
  return version.empty() ? adapter : fmt::format("{} (fw {})", adapter, version);
}

void blame_command(Finding& finding, const Model& model, const FailedCommand& failure,
                   bool certain) {
  constexpr std::array kOutcomes{"refused", "unanswered", "adapter-down", "undelivered"};
  const std::string name = command_name(failure.command);
  const std::string whose = adapter_text(model, failure.adapter);
  Value& facts = finding.facts["firmware_command"] = {
      {"command", name},
      {"opcode", hex(failure.command & 0xffff)},
      {"outcome", kOutcomes.at(static_cast<size_t>(failure.outcome))}};
  finding.advice =
      "read the adapter's health (`devlink health show`), and reset it; if it happens again, send "
      "this report to its maker.";
  switch (failure.outcome) {
    case FailedCommand::Outcome::refused:
      facts.update({{"status", hex(failure.status)}, {"syndrome", hex(failure.syndrome)}});
      if (const auto* status = failure.known_status()) facts["meaning"] = status->text;
      finding.advice = refusal_advice(failure);
      return finding.blame(
          fmt::format("the firmware of {} refused {}: {}.", whose, name, refusal_text(failure)),
          certain);
    case FailedCommand::Outcome::unanswered:
      if (failure.end > failure.begin) facts["seconds"] = seconds(failure.end - failure.begin);
      return finding.blame(
          fmt::format("the firmware of {} did not answer {}{}.", whose, name,
                      failure.end > failure.begin ? " in " + time_text(failure.end - failure.begin)
                                                  : " in time"),
          certain);
    case FailedCommand::Outcome::adapter_down:
      return finding.blame(
          fmt::format("the driver had given {} up, and did not send {}.", whose, name), certain);
    case FailedCommand::Outcome::undelivered:
      return finding.blame(fmt::format("{} did not reach the firmware of {}: {}.", name, whose,
                                       errno_text(failure.result)),
                           certain);
  }
}

std::optional<FailedCommand> logged_command(const Model& model, const LogLine& line) {
  const bool refused = line.has("opcode") && is_any(line, {Message::Kind::firmware_refused,
                                                           Message::Kind::modify_failed});
  const Driver* driver = driver_named(line.source());
  if ((!refused && line.kind != Message::Kind::firmware_silent) || driver == nullptr)
    return std::nullopt;
  const std::vector<DevicePtr> devices = model.objects.devices_of(driver, line.value("adapter"));
  return FailedCommand{
      .command = command_of(*driver, number_in(line, "opcode")),
      .outcome = refused ? FailedCommand::Outcome::refused : FailedCommand::Outcome::unanswered,
      .status = number_in(line, "status"),
      .syndrome = number_in(line, "syndrome"),
      .adapter = devices.size() == 1 ? devices[0]->name : line.value("adapter"),
      .begin = line.time,
      .end = line.time};
}

std::optional<FailedCommand> refusal_logged_before(Finding& finding, const Model& model,
                                                   Time time) {
  std::optional<FailedCommand> last;
  std::string quote;
  model.log.visit(time - 1s, time + 20ms, [&](const LogLine& line) {
    const std::optional<FailedCommand> failure = logged_command(model, line);
    if (failure && failure->outcome == FailedCommand::Outcome::refused &&
        concerns_rdma(failure->command) && (line.beside_probes || line.time <= time)) {
      last = failure;
      quote = line.quoted();
    }
    return true;
  });
  // A finding of the probes quotes the log of its own time.
  if (last && finding.source != Finding::Source::probes)
    finding.evidence.insert(finding.evidence.begin(), quote);
  return last;
}

void show_commands(Finding& finding, const Model& model, const std::string& adapter,
                   const CommandCosts& commands) {
  constexpr size_t kShown = 5;
  if (commands.empty()) return;
  CommandCost all;
  Value list = Value::array();
  std::vector<std::string> rows;
  for (const auto& [command, cost] : costliest_first(commands)) {
    all = {all.calls + cost.calls, all.total + cost.total, all.waited + cost.waited};
    list.push_back({{"command", command_name(command)},
                    {"calls", cost.calls},
                    {"seconds", seconds(cost.total)},
                    {"waiting_seconds", seconds(cost.waited)}});
    if (rows.size() < kShown)
      rows.push_back(fmt::format("{:>14} x {:<16} {:>8} each", grouped(cost.calls),
                                 command_name(command), time_text(cost.total / cost.calls)));
  }
  finding.facts["firmware"] = {{"seconds", seconds(all.total)},
                               {"waiting_seconds", seconds(all.waited)},
                               {"commands", list}};
  finding.say(fmt::format("Of all that, the firmware of {} took:", adapter_text(model, adapter)));
  finding.details.push_back(
      {Detail::Style::timed, "for " + counted(all.calls, "command"), all.total});
  for (std::string& row : rows) finding.details.push_back({Detail::Style::frame, std::move(row)});
  if (all.waited > 0s)
    finding.details.push_back(
        {Detail::Style::timed, "of that, waiting for a slot to send them in", all.waited});
}

bool blame_slow_command(Finding& finding, const CommandCosts& commands, Duration time) {
  if (commands.empty()) return false;
  const auto [command, cost] = costliest_first(commands).front();
  if (cost.total * 2 < time) return false;
  const std::string name = command_name(command);
  const std::string each = time_text(cost.total / cost.calls);
  finding.facts["slowest_command"] = name;
  if (cost.waited * 2 >= cost.total) {
    finding.blame(
        fmt::format("each {} waits {} of its {} for a slot: other commands keep the adapter busy.",
                    name, time_text(cost.waited / cost.calls), each));
    finding.advice = "look at who else sends it commands; `rdmatrace dump` lists the slow ones.";
  } else {
    finding.blame(fmt::format("the firmware takes {} for each {}, and it was sent {}.", each, name,
                              counted(cost.calls, "time")));
    finding.advice = "a newer firmware, or send this report to the adapter's maker.";
  }
  return true;
}

}  // namespace rdmatrace
