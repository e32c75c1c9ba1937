// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// No rule can tell which events a check needs. So each choice is analyzed, and held against what
// the whole trace gives.
#include "cli/recording/thinning.h"

#include <fmt/ranges.h>

#include "analyzers/analysis.h"
#include "base/error.h"
#include "base/strings.h"
#include "traces/format/writer.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

// How much is kept of each span of a finding.
struct Retention {
  size_t findings;
  size_t spans;
  Duration before;
  Duration longest;
  Duration after;
  bool histories;
  bool routine_io;
};

constexpr std::array<Retention, 8> kRetentions{{
    {0, 0, 0s, 0s, 0s, false, false},
    {1, 4, 20ms, 5s, 100ms, false, false},
    {4, 4, 20ms, 5s, 100ms, false, false},
    {SIZE_MAX, 4, 20ms, 5s, 100ms, false, false},
    {SIZE_MAX, 16, 100ms, 10s, 600ms, true, false},
    {SIZE_MAX, 256, 1s, 3min, 2s, true, true},
    {SIZE_MAX, 256, 10s, 3min, 40s, true, false},
    {SIZE_MAX, 256, 3min, 1h, 3min, true, false},
}};
constexpr size_t kUsualRetention = 5;

struct ThinnedPart {
  std::string chunks;
  uint64_t events = 0;
  size_t invented = 0;
  size_t missing = 0;
  size_t altered = 0;
  std::set<std::string> unkept;

  // A wrong verdict is worse than none.
  auto flaws() const { return std::tuple(invented, missing, altered); }
};

class Thinning {
 public:
  Thinning(const OldPart& part, const CheckOptions& options) : part_(part), options_(options) {
    part.events([&](Event event) {
      if (old_events_++ == 0) start_ = event.time();
      end_ = std::max(end_, event.time());
      if (const auto* cut = event.as<event::Cut>()) {
        left_out_ += cut->events - 1;
        for (const std::string_view kind : split(event.text(cut->unkept), " "))
          unkept_.emplace(kind);
      }
    });
    Analysis analysis(options);
    Model& model = analysis.add_trace("").model();
    part.whole_trace([&](Event event) { model.push(event); });
    findings_ = analysis.verdicts().findings;
    qps_cleared_ = model.health.is_past_cleared();
  }

  std::string run() const {
    std::optional<ThinnedPart> best;
    const auto consider = [&](size_t level) {
      std::optional<ThinnedPart> tried = attempt(kRetentions.at(level));
      const bool fits = tried.has_value();
      if (fits && (!best || tried->flaws() < best->flaws())) best = std::move(tried);
      return fits;
    };
    for (size_t level = kUsualRetention; level < kRetentions.size(); ++level) {
      if (!consider(level) || best->flaws() == ThinnedPart().flaws()) break;
    }
    for (size_t level = kUsualRetention; level-- > 0 && (!best || best->invented != 0);) {
      consider(level);
    }
    if (!best) {
      throw Error("the live objects alone fill a quarter of --max-size",
                  "raise it; what was written can be analyzed");
    }
    return std::move(best->chunks);
  }

 private:
  SubsetRules rules_of(const Retention& retention) const {
    SubsetRules rules{{}, retention.routine_io, retention.histories};
    for (const Finding& finding :
         std::span(findings_).first(std::min(findings_.size(), retention.findings))) {
      for (const auto& [from, to] :
           std::span(finding.spans).first(std::min(finding.spans.size(), retention.spans))) {
        rules.windows.emplace_back(from - retention.before,
                                   std::min(to, from + retention.longest) + retention.after);
      }
    }
    // The newest part must not begin in the middle of a call, or of a teardown.
    if (retention.findings != 0) rules.windows.emplace_back(end_ - retention.before, end_);
    return rules;
  }

  OwnedEvent cut_after(const ThinnedPart& thinned) const {
    std::set<std::string> unkept = unkept_;
    unkept.insert(thinned.unkept.begin(), thinned.unkept.end());
    Builder<event::Cut> cut(end_);
    cut->reason = RT_CUT_SIZE;
    cut->qps_cleared = qps_cleared_ ? 1 : 0;
    cut->since_ns = start_.count();
    cut->events = left_out_ + old_events_ - thinned.events;
    cut.set(&event::Cut::unkept, fmt::to_string(fmt::join(unkept, " ")));
    return cut;
  }

  // Empty if it does not fit.
  std::optional<ThinnedPart> attempt(const Retention& retention) const {
    ThinnedPart thinned;
    Analysis analysis(options_);
    Model& model = analysis.add_trace("").model();
    TraceWriter writer(
        [&](std::span<const char> bytes) { thinned.chunks.append(bytes.data(), bytes.size()); });
    thinned.chunks.clear();  // of the file header
    select_subset(part_.events, rules_of(retention), [&](Event event) {
      if (thinned.chunks.size() > part_.room) return;
      writer.write(event);
      model.push(event);
      ++thinned.events;
    });
    writer.flush();
    if (thinned.chunks.size() > part_.room) return std::nullopt;
    model.push(cut_after(thinned).view());
    uint64_t place = 0;
    part_.whole_trace([&](Event event) {
      if (place++ >= old_events_) model.push(event);
    });
    judge(thinned, analysis.verdicts().findings);
    writer.write(cut_after(thinned).view());
    writer.flush();
    return thinned;
  }

  void judge(ThinnedPart& thinned, const std::vector<Finding>& found) const {
    thinned.invented = found.size();
    for (const Finding& wanted : findings_) {
      const auto same = std::find_if(found.begin(), found.end(), [&](const Finding& finding) {
        return finding.kind == wanted.kind && finding.signature == wanted.signature;
      });
      if (same == found.end()) {
        ++thinned.missing;
        thinned.unkept.insert(wanted.kind);
      } else {
        --thinned.invented;
        thinned.altered += same->title != wanted.title || same->facts != wanted.facts ? 1 : 0;
      }
    }
  }

  const OldPart& part_;
  const CheckOptions& options_;
  uint64_t old_events_ = 0;
  uint64_t left_out_ = 0;  // by earlier cuts
  Time start_{};
  Time end_{};
  std::set<std::string> unkept_;
  std::vector<Finding> findings_;
  bool qps_cleared_ = false;
};

}  // namespace

std::string thin(const OldPart& part, const CheckOptions& options) {
  return Thinning(part, options).run();
}

}  // namespace rdmatrace
