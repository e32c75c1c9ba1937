// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/reading/sorting.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/console.h"
#include "base/error.h"
#include "logs/events.h"
#include "logs/overlap.h"
#include "traces/events/names.h"
#include "traces/format/joined.h"

namespace rdmatrace {
namespace {

class Sorter {
 public:
  Sorter(Gathering gathering, bool rereadable)
      : files_(std::move(gathering.files)), states_(files_.size()) {
    sorted_.notes = std::move(gathering.notes);
    for (size_t i = 0; i < files_.size(); ++i) {
      for (TextLog& log : files_[i].logs) {
        logs_.push_back(&log);
        owners_.push_back(i);
      }
      if (!files_[i].is_member && !files_[i].logs.empty())
        sorted_.plain_arguments.insert(files_[i].argument);
    }
    keep_pipes_ = rereadable || !logs_.empty();
  }

  SortedFiles sort() {
    const std::vector<size_t> homes = join_overlapping(logs_);
    for (size_t i = 0; i < files_.size(); ++i) {
      if (files_[i].trace) split_traces(files_[i], states_[i].inputs);
      for (Input& trace : states_[i].inputs) take_console(trace);
    }
    for (size_t i = 0; i < files_.size(); ++i) pack_logs(files_[i], states_[i].inputs);
    for (size_t log = 0; log < logs_.size(); ++log) {
      const size_t home = owners_[homes[log]];
      if (home != owners_[log] && states_[home].is_read()) states_[owners_[log]].repeats = home;
    }
    for (size_t i = 0; i < files_.size(); ++i) account_for(files_[i], states_[i]);
    for (State& state : states_)
      std::move(state.inputs.begin(), state.inputs.end(), std::back_inserter(sorted_.inputs));
    return std::move(sorted_);
  }

 private:
  struct State {
    std::vector<Input> inputs;
    bool is_console = false;
    std::optional<size_t> repeats;

    bool is_read() const { return is_console || !inputs.empty(); }
  };

  void split_traces(FoundFile& file, std::vector<Input>& inputs) {
    sorted_.has_trace = true;
    if (file.is_pipe && keep_pipes_) {
      std::ostringstream copy;
      copy << file.trace(0)->rdbuf();
      file.trace = open_memory(std::move(copy).str());
      file.is_pipe = false;
    }
    std::vector<uint64_t> offsets{0};
    if (!file.is_pipe) {
      for (JoinedTraces traces(file.trace(0)); traces.next_trace();) {
        offsets.push_back(traces.offset());
        if (offsets.size() > kMaxLogsInFile) {
          throw Error(fmt::format("{} holds more than {} traces", file.name, kMaxLogsInFile),
                      "ask for the files that were joined");
        }
      }
    }
    for (const uint64_t offset : offsets)
      inputs.emplace_back(file, part_name(file, "trace", inputs.size(), offsets.size()), offset);
  }

  static std::string part_name(const FoundFile& file, const char* noun, size_t index,
                               size_t count) {
    return count > 1 ? fmt::format("{} ({} {})", file.name, noun, index + 1) : file.name;
  }

  // Of several boots on one console, the one that shares the most lines with the trace is its own.
  // blktests keeps the log of each test apart, and all of those share stamps with it.
  void take_console(Input& trace) {
    if (logs_.empty()) return;
    const TraceLog held([&](const EventSink& sink) { trace.read(sink); });
    std::optional<size_t> best;
    size_t most = 0;
    std::vector<size_t> of_its_boot;
    for (size_t i = 0; i < logs_.size(); ++i) {
      const auto fit = logs_[i]->lines.empty() ? std::nullopt : held.fit(*logs_[i]);
      if (!fit) continue;
      if (fit->shared != 0 && logs_[i]->clock == LogClock::boot) of_its_boot.push_back(i);
      // With none to go by, it is the last.
      if (fit->shared >= most) std::tie(best, most) = std::pair(i, fit->shared);
    }
    if (!best) return;
    TextLog& console = *logs_[*best];
    for (const size_t other : of_its_boot) {
      if (other == *best || console.clock != LogClock::boot) continue;
      join_by_stamps(console, *logs_[other]);
      *logs_[other] = {};
      states_[owners_[other]].is_console = true;
    }
    trace.add_console(held, console, held.fit(console).value(), files_[owners_[*best]].name);
    states_[owners_[*best]].is_console = true;
    console = {};
  }

  static void pack_logs(FoundFile& file, std::vector<Input>& inputs) {
    const auto known =
        std::count_if(file.logs.begin(), file.logs.end(), std::mem_fn(&TextLog::is_known));
    for (TextLog& log : file.logs) {
      if (log.is_known()) {
        inputs.emplace_back(file, part_name(file, "log", inputs.size(), known),
                            [&](const EventSink& sink) { log_events(log, sink); });
      }
      log = {};
    }
  }

  void account_for(const FoundFile& file, const State& state) {
    using Fate = FileNote::Fate;
    if (state.is_read() || state.repeats) sorted_.used_arguments.insert(file.argument);
    if (state.is_read()) {
      if (file.is_member) sorted_.notes.push_back({file.name, Fate::read});
    } else if (state.repeats) {
      sorted_.notes.push_back({file.name, Fate::repeated, files_[*state.repeats].name});
    } else if (file.is_member) {
      sorted_.notes.push_back(
          {file.name, Fate::skipped, "has no kernel log line that rdmatrace knows"});
    }
  }

  std::vector<FoundFile> files_;
  std::vector<State> states_;  // of each file
  std::vector<TextLog*> logs_;
  std::vector<size_t> owners_;  // of each log
  bool keep_pipes_ = false;
  SortedFiles sorted_;
};

}  // namespace

SortedFiles sort_files(Gathering gathering, bool rereadable) {
  return Sorter(std::move(gathering), rereadable).sort();
}

void insist_on_use(const SortedFiles& sorted, const std::vector<std::string>& paths) {
  for (size_t i = 0; i < paths.size(); ++i) {
    if (sorted.used_arguments.contains(i)) continue;
    const std::string name = paths[i] == "-" ? "stdin" : paths[i];
    const auto is_within = [&](const FileNote& note) {
      return note.name.starts_with((Path(name) / "").string());
    };
    const auto repeats = [&](const FileNote& note) {
      return is_within(note) && note.fate == FileNote::Fate::repeated;
    };
    if (std::any_of(sorted.notes.begin(), sorted.notes.end(), repeats)) continue;
    if (sorted.has_trace && sorted.plain_arguments.contains(i)) {
      write_stderr(fmt::format(
          "rdmatrace: {} shares no line with a trace, and has none that rdmatrace knows\n",
          printable(name)));
      continue;
    }
    std::error_code ignored;
    const bool holds_files = std::any_of(sorted.notes.begin(), sorted.notes.end(), is_within) ||
                             std::filesystem::is_directory(paths[i], ignored);
    throw Error(name + (holds_files ? " holds no" : " is not an") +
                    " rdmatrace trace, and has no kernel log line that rdmatrace knows",
                "docs/reference/kernel-logs.md lists the lines and the forms");
  }
}

}  // namespace rdmatrace
