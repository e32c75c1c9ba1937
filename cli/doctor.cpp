// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/doctor.h"

#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>

#include "analyzers/findings/phrases.h"
#include "base/console.h"
#include "base/json.h"
#include "cli/forecast.h"
#include "cli/recording/profiles.h"
#include "drivers/rxe/known_faults.h"
#include "reports/text/mail_text.h"

namespace rdmatrace {
namespace {

const char* requirement_word(Requirement::State state) {
  constexpr std::array kWords{"ok", "unknown", "warning", "obstacle"};
  return kWords.at(static_cast<size_t>(state));
}

size_t count_requirements(const Survey& survey, Requirement::State state) {
  return std::count_if(survey.requirements.begin(), survey.requirements.end(),
                       [&](const Requirement& requirement) { return requirement.state == state; });
}

struct DoctorsVerdict {
  std::string word;
  std::string sentence;
};

DoctorsVerdict doctors_verdict(const Survey& survey) {
  if (const size_t obstacles = count_requirements(survey, Requirement::State::obstacle)) {
    return {"blocked", fmt::format("Recording cannot work: {}.", counted(obstacles, "obstacle"))};
  }
  if (count_requirements(survey, Requirement::State::unknown) != 0) {
    return {"unsure", "No obstacle to recording was found, but not all could be seen."};
  }
  return {"ready", "Recording can work here."};
}

struct RecommendedLevel {
  std::string name;
  std::string reason;
};

RecommendedLevel recommended_level(const Survey& survey) {
  const auto& devices = survey.devices;
  if (std::all_of(devices.begin(), devices.end(),
                  [](const auto& one) { return one.is_software; })) {
    return {"default",
            "There is no adapter, and tests unload the software drivers, which it lets them do."};
  }
  if (!survey.why_no_pinning.empty()) {
    return {"--light",
            "Kprobes on an adapter's I/O path cost much, and --pin-modules cannot work: " +
                survey.why_no_pinning + "."};
  }
  return {"--pin-modules",
          "It runs every check at half the cost of kprobes. To leave a recorder on for good, use "
          "--light."};
}

void write_surveyed_devices(MailText& text, const Survey& survey) {
  text.verbatim(survey.devices.empty() ? "Devices: none yet; those that appear are recorded too."
                                       : "Devices:");
  for (const Survey::Device& device : survey.devices) {
    std::string line =
        device.name + ": " + (device.driver.empty() ? "unknown driver" : device.driver);
    if (!device.firmware.empty()) line += ", fw " + device.firmware;
    for (const Survey::Port& port : device.ports) {
      line += fmt::format("; port {} {}", port.number, port.link_layer);
      if (!port.netdev.empty()) line += " on " + port.netdev;
    }
    text.paragraph("  ", line, 4);
  }
}

void write_forecasts(MailText& text, const std::vector<CheckForecast>& forecasts) {
  using Status = CheckForecast::Status;
  for (const auto& [status, heading] :
       {std::pair{Status::runs, "Would run: "},
        std::pair{Status::rxe_only, "Would run with an rxe device: "},
        std::pair{Status::unsure, "May not run: "},
        std::pair{Status::cannot_run, "Would not run: "}}) {
    std::map<std::string, std::vector<std::string>> by_reason;
    for (const CheckForecast& check : forecasts) {
      if (check.status == status) by_reason[check.reason].push_back(check.kind);
    }
    for (const auto& [reason, kinds] : by_reason) {
      const std::string why = reason.empty() ? "" : " (" + reason + ")";
      text.paragraph(heading, fmt::format("{}{}", fmt::join(kinds, ", "), why), 2);
    }
  }
}

}  // namespace

std::string doctor_text(const Survey& survey) {
  MailText text;
  text.verbatim(doctors_verdict(survey).sentence);
  text.paragraph("", fmt::format("Linux {}, {} pages", survey.release, size_text(survey.page_size)),
                 2);
  text.blank();
  for (const Requirement& requirement : survey.requirements) {
    const std::string lead =
        fmt::format("{:<9}{:<12}", requirement_word(requirement.state), requirement.name);
    text.paragraph(lead, requirement.detail, lead.size());
    if (requirement.fix.empty()) continue;
    text.paragraph(std::string(9, ' ') + "Next: ", requirement.fix, 15);
  }
  text.blank();
  write_surveyed_devices(text, survey);
  const RecommendedLevel level = recommended_level(survey);
  text.paragraph("Recommended level: ", level.name + ". " + level.reason, 2);
  if (const auto fault = rxe::known_fault(survey)) {
    text.blank();
    text.paragraph("WARNING ", fault->kind + ": " + fault->detail, 2);
    text.paragraph("  Next: ", fault->fix, 2);
  }
  text.blank();
  write_forecasts(text, forecast_checks(survey));
  return text.str();
}

std::string doctor_json(const Survey& survey) {
  Json json{{"version", 1},
            {"verdict", doctors_verdict(survey).word},
            {"kernel", survey.release},
            {"page_size", survey.page_size},
            {"requirements", Json::array()},
            {"devices", Json::array()},
            {"known_faults", Json::array()},
            {"checks", Json::array()}};
  const RecommendedLevel level = recommended_level(survey);
  json["level"] = {{"name", level.name}, {"reason", level.reason}};
  for (const Requirement& requirement : survey.requirements) {
    json["requirements"].push_back({{"name", requirement.name},
                                    {"status", requirement_word(requirement.state)},
                                    {"detail", requirement.detail},
                                    {"fix", requirement.fix}});
  }
  for (const Survey::Device& device : survey.devices) {
    Json ports = Json::array();
    for (const Survey::Port& port : device.ports) {
      ports.push_back(
          {{"port", port.number}, {"link_layer", port.link_layer}, {"netdev", port.netdev}});
    }
    json["devices"].push_back({{"name", device.name},
                               {"driver", device.driver},
                               {"firmware", device.firmware},
                               {"ports", ports}});
  }
  if (const auto fault = rxe::known_fault(survey)) {
    json["known_faults"].push_back(
        {{"kind", fault->kind}, {"detail", fault->detail}, {"fix", fault->fix}});
  }
  constexpr std::array kStatuses{"runs", "rxe_only", "unsure", "cannot_run"};
  for (const CheckForecast& check : forecast_checks(survey)) {
    json["checks"].push_back({{"kind", check.kind},
                              {"status", kStatuses.at(static_cast<size_t>(check.status))},
                              {"reason", check.reason}});
  }
  return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

int doctor(bool json) {
  utsname name{};
  uname(&name);
  const Survey survey = survey_machine(recording_profiles(), "/", name.release, system_page_size());
  write_stdout(json ? doctor_json(survey) : doctor_text(survey));
  return count_requirements(survey, Requirement::State::obstacle) == 0 ? 0 : 1;
}

}  // namespace rdmatrace
