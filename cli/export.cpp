// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/export.h"

#include <list>

#include <fmt/format.h>
#include "analyzers/analysis.h"
#include "analyzers/scrubbing/leftovers.h"
#include "analyzers/scrubbing/log_names.h"
#include "base/console.h"
#include "base/output_file.h"
#include "reports/perfetto/perfetto_timeline.h"
#include "traces/events/names.h"
#include "traces/format/writer.h"
#include "traces/scrub/scrubber.h"

namespace rdmatrace {
namespace {

class Exporter {
 public:
  explicit Exporter(const ExportOptions& options) : options_(options) {
    if (std::count(options.files.begin(), options.files.end(), "-") > 1)
      throw Error("stdin can be read only once", "give the other traces as files");
    for (Input& input : open_inputs(options.files, true)) {
      // A file is often named after its machine, and a stranger has named a member.
      const std::string name = options.scrub || input.is_member()
                                   ? fmt::format("trace-{}.bin", parts_.size() + 1)
                               : input.is_stdin() ? "stdin.bin"
                                                  : Path(input.name()).filename().string();
      parts_.push_back({std::move(input), options.selection, name});
    }
  }

  void run() {
    open_outputs();
    for (const OutputFile& output : outputs_) output.refuse_terminal();
    if (parts_.size() > 1 && (options_.perfetto || !options_.selection.is_whole())) align();
    if (options_.scrub) prepare_scrubbing();
    if (options_.perfetto) {
      write_perfetto();
    } else {
      write_traces();
    }
    for (OutputFile& output : outputs_) output.commit();
    for (const std::string& note : notes_) write_stderr("rdmatrace: " + printable(note) + "\n");
    if (scrubber_) tell_leftovers();
  }

  // Only an empty folder goes.
  ~Exporter() {
    outputs_.clear();
    std::error_code ignored;
    if (made_folder_) std::filesystem::remove(options_.output, ignored);
  }

 private:
  struct Part {
    Input input;
    Selection selection;
    std::string name;
    Clock clock = {};
  };

  void open_outputs() {
    const unsigned mode = options_.scrub ? 0666 : 0600;
    const Path folder = options_.output;
    std::error_code error;
    if (folder.empty()) throw Error("the name behind -o is empty", "give a file, or - for stdout");
    if (options_.perfetto ||
        (parts_.size() == 1 && !std::filesystem::is_directory(folder, error))) {
      outputs_.emplace_back(options_.output, mode, options_.files);
      return;
    }
    if (options_.output != "-") made_folder_ = std::filesystem::create_directory(folder, error);
    if (options_.output == "-" || error) {
      throw Error(fmt::format("{} traces need a folder, and {} cannot be one{}", parts_.size(),
                              options_.output, error ? ": " + error.message() : ""),
                  "a trace file holds one machine; name a folder with -o");
    }
    std::set<std::string> names;
    for (const Part& part : parts_) {
      if (!names.insert(part.name).second)
        throw Error("two inputs are called " + part.name, "rename one, or export them one by one");
      const std::string path = folder / part.name;
      outputs_.emplace_back(path, mode, options_.files);
      notes_.push_back(fmt::format("{} is now {}", part.input.name(), path));
    }
  }

  // Times are on the first trace's clock, as in dump. A target has no test markers of its own.
  void align() {
    std::vector<std::vector<Handshake>> handshakes;
    for (Part& part : parts_) {
      Model model;
      part.input.read([&](Event event) { model.push(event); });
      handshakes.push_back(model.connections.handshakes());
    }
    const std::vector<Clock> clocks = align_clocks(handshakes);
    for (size_t i = 0; i < parts_.size(); ++i) {
      Part& part = parts_[i];
      part.clock = clocks[i];
      if (part.clock.base == i) continue;
      if (!part.selection.test.empty()) part.selection = span_of(parts_[part.clock.base]);
      for (auto* limit : {&part.selection.since, &part.selection.until}) {
        if (*limit) **limit -= part.clock.offset;
      }
    }
  }

  Selection span_of(Part& part) {
    Selection span;
    read(part, [&](Event event) {
      if (!span.since) span.since = event.time();
      span.until = std::max(span.until.value_or(Time()), event.time());
    });
    return span;
  }

  void read(Part& part, const EventSink& sink) {
    read_selection(part.input, part.selection, [&](Event event) {
      if (scrubber_) {
        sink(scrubber_->scrub(event).view());
      } else {
        sink(event);
      }
    });
  }

  // The scrubbed events pass the leftovers on their way.
  std::vector<std::string> verdicts() {
    Analysis analysis({});
    for (Part& part : parts_) {
      Model& model = analysis.add_trace(part.name).model();
      read(part, [&](Event event) {
        model.push(event);
        if (scrubber_) leftovers_.look_at(event);
      });
    }
    const Report report = analysis.verdicts();
    std::vector<std::string> lines;
    for (const Finding& finding : report.findings)
      lines.push_back(fmt::format("{} {}", finding.kind, finding.count));
    for (const CheckResult& check : report.checks)
      lines.push_back(fmt::format("{} {}", check.kind, static_cast<int>(check.status)));
    return lines;
  }

  void prepare_scrubbing() {
    auto scrubber = std::make_unique<Scrubber>();
    for (Part& part : parts_)
      read(part, [&](Event event) { study_with_wordings(*scrubber, event); });
    scrubber->settle();
    const std::vector<std::string> before = verdicts();
    scrubber_ = std::move(scrubber);
    if (verdicts() != before) {
      notes_.emplace_back(
          "warning: scrubbing has changed the findings, as it does when a host or an NQN is named "
          "like a word of the kernel's log. Compare the two reports before you send it.");
    }
  }

  void tell_leftovers() const {
    std::string text = "rdmatrace: these stay; read them before you send it:\n";
    for (const std::string& line : leftovers_.lines(scrubber_->spared_names()))
      text += "  " + printable(line) + "\n";
    write_stderr(text);
  }

  void write_traces() {
    auto output = outputs_.begin();
    for (Part& part : parts_) {
      TraceWriter writer([&](std::span<const char> bytes) { output->write(bytes); });
      read(part, [&](Event event) { writer.write(event); });
      writer.flush();
      ++output;
    }
  }

  void write_perfetto() {
    Analysis analysis({});
    std::deque<TrackNames> names;
    std::vector<Time> starts;
    for (Part& part : parts_) {
      Model& model = analysis.add_trace(part.name).model();
      names.emplace_back(model);
      read(part, [&](Event event) { model.push(event); });
      starts.push_back(model.start);
    }
    // Unrelated traces start together. Perfetto has no times below 0.
    std::vector<Duration> shifts;
    Duration lift{};
    for (size_t i = 0; i < parts_.size(); ++i) {
      shifts.push_back(parts_[i].clock.offset + starts[0] - starts[parts_[i].clock.base]);
      lift = std::max(lift, -(starts[i] + shifts[i]));
    }
    const Report report = analysis.verdicts();
    PerfettoWriter writer([&](std::span<const char> bytes) { outputs_.front().write(bytes); });
    for (size_t i = 0; i < parts_.size(); ++i) {
      const std::string name = parts_[i].name + (parts_[i].clock.base == 0 ? "" : " (own clock)");
      PerfettoTimeline timeline(writer, name, names[i], shifts[i] + lift);
      read(parts_[i], [&](Event event) { timeline.push(event); });
      timeline.add_report(report, i);
    }
    writer.flush();
  }

  const ExportOptions& options_;
  std::vector<Part> parts_;
  std::list<OutputFile> outputs_;
  bool made_folder_ = false;
  std::unique_ptr<Scrubber> scrubber_;
  Leftovers leftovers_;
  std::vector<std::string> notes_;
};

}  // namespace

int export_traces(const ExportOptions& options) {
  Exporter(options).run();
  return 0;
}

}  // namespace rdmatrace
