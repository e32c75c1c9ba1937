// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/scrubbing/leftovers.h"

#include <fmt/ranges.h>

#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"

namespace rdmatrace {

void Leftovers::note(const char* sort, std::string_view name) {
  if (!name.empty()) names_[sort].emplace(name);
}

void Leftovers::look_at(Event scrubbed) {
  constexpr size_t kExamples = 8;
  if (const auto* machine = scrubbed.as<event::Environment>()) {
    note("kernel release", scrubbed.text(machine->release));
    note("command", scrubbed.text(machine->command));
  } else if (const auto* device = scrubbed.as<event::Device>()) {
    note("devices and interfaces", text_of(device->name));
  } else if (const auto* link = scrubbed.as<event::Link>()) {
    note("devices and interfaces", text_of(link->interface));
  } else if (const auto* pd = scrubbed.as<event::Pd>(); pd != nullptr && pd->pid != 0) {
    note("processes", text_of(pd->owner));
  } else if (const auto* stack = scrubbed.as<event::Stack>()) {
    note("processes", scrubbed.text(stack->task));
  } else if (const auto* log = scrubbed.as<event::Log>()) {
    Message line{.text = std::string(scrubbed.text(log->text))};
    known_wordings().recognize(line);
    note("processes", line.value("task"));
    if (line.kind != Message::Kind::other || line.text.ends_with("(removed)") || line.text.empty())
      return;
    ++other_line_count_;
    const bool of_registers = line.text.find_first_of(": ") <= 3;
    if (other_lines_.size() < kExamples && !of_registers &&
        !known_wordings().is_worth_quoting(line.text))
      other_lines_.insert(line.text);
  }
}

std::vector<std::string> Leftovers::lines(const std::set<std::string>& spared) const {
  constexpr size_t kNamed = 20;
  auto all = names_;
  if (!spared.empty()) all["names too short or too common to replace"] = spared;
  std::vector<std::string> lines;
  for (const auto& [sort, names] : all) {
    std::vector<std::string> some(names.begin(), names.end());
    if (some.size() > kNamed) {
      some.resize(kNamed);
      some.push_back(grouped(names.size() - kNamed) + " more");
    }
    lines.push_back(fmt::format("{}: {}", sort, fmt::join(some, ", ")));
  }
  if (other_line_count_ == 0) return lines;
  lines.push_back(fmt::format("{} in a wording that rdmatrace does not know{}",
                              counted(other_line_count_, "log line"),
                              other_lines_.empty() ? "" : ", such as:"));
  for (const std::string& line : other_lines_) lines.push_back("  " + line);
  return lines;
}

}  // namespace rdmatrace
