// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/comparing/finding_changes.h"

#include <algorithm>

namespace rdmatrace {
namespace {

// Addresses, offsets, line numbers and instances differ between two runs of one fault. Errnos
// don't.
std::string lasting_signature(const Finding& finding) {
  const std::string& text = finding.signature;
  std::string key = finding.kind + " ";
  for (size_t at = 0; at < text.size();) {
    const size_t end = std::min(text.size(), text.find_first_not_of("0123456789abcdefx", at));
    if (end == at) {
      key += text[at++];
      continue;
    }
    const std::string word = text.substr(at, end - at);
    const bool is_errno = at >= 2 && text.compare(at - 2, 2, " -") == 0;
    if (is_errno || word.find_first_of("0123456789") == std::string::npos) key += word;
    at = end;
  }
  return key;
}

class FindingMatcher {
 public:
  using Change = FindingChange::Change;

  explicit FindingMatcher(const std::set<std::string>& shared_tests) : shared_(shared_tests) {}

  // `gone` and `unsure` are for what `other` lacks.
  void add_side(const Report& report, const Report& other, Change gone, Change unsure) {
    std::set<std::pair<std::string, std::string>> theirs;
    for (const Finding& finding : other.findings) {
      for (const std::string& test : tests_of(finding))
        theirs.emplace(lasting_signature(finding), test);
    }
    for (const Finding& finding : report.findings) {
      std::map<std::pair<Change, std::string>, std::vector<std::string>> groups;
      for (const std::string& test : tests_of(finding)) {
        const bool in_both = theirs.contains({lasting_signature(finding), test});
        if (in_both && gone == Change::went) continue;
        const std::string doubt = in_both ? "" : doubt_of(other, finding.kind, test);
        auto& tests = groups[{in_both ? Change::stayed : doubt.empty() ? gone : unsure, doubt}];
        if (!test.empty()) tests.push_back(test);
      }
      for (auto& [what, tests] : groups) {
        changes_.push_back(
            {what.first, finding, shared_.empty() ? finding.tests : std::move(tests), what.second});
      }
    }
  }

  std::vector<FindingChange> take() {
    std::stable_sort(changes_.begin(), changes_.end(),
                     [](const auto& a, const auto& b) { return a.change < b.change; });
    return std::move(changes_);
  }

 private:
  std::vector<std::string> tests_of(const Finding& finding) const {
    return shared_.empty() || finding.tests.empty() ? std::vector<std::string>{""} : finding.tests;
  }

  std::string doubt_of(const Report& other, const std::string& kind,
                       const std::string& test) const {
    if (!test.empty() && !shared_.contains(test)) return "it did not run the test";
    // A check that found something may have missed more, and then has a reason too.
    for (const CheckResult& check : other.checks) {
      if (check.kind == kind && !check.reason.empty()) return check.reason;
    }
    const TraceSummary& trace = other.traces.front();
    if (trace.cuts.contains(RT_CUT_TIME)) return "the trace is only a part of its recording";
    return trace.ended ? "" : "the trace is cut off";
  }

  const std::set<std::string>& shared_;
  std::vector<FindingChange> changes_;
};

}  // namespace

std::vector<FindingChange> finding_changes(const Report& good, const Report& bad,
                                           const std::set<std::string>& shared_tests) {
  using Change = FindingChange::Change;
  FindingMatcher matcher(shared_tests);
  matcher.add_side(bad, good, Change::came, Change::only_bad);
  matcher.add_side(good, bad, Change::went, Change::only_good);
  return matcher.take();
}

}  // namespace rdmatrace
