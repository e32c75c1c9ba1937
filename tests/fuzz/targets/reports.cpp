// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/fuzz/targets/reports.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/json.h"
#include "reports/html/html_report.h"
#include "reports/json/json_report.h"
#include "reports/status/status_text.h"
#include "reports/text/text_report.h"

namespace rdmatrace::fuzz {
namespace {

ptrdiff_t count_tags(const std::string& page) {
  ptrdiff_t tags = 0;
  for (size_t at = 0; (at = page.find('<', at)) != std::string::npos; ++at) ++tags;
  return tags;
}

}  // namespace

void insist(bool holds, const char* what) {
  if (holds) return;
  fmt::print(stderr, "unsound: {}\n", what);
  std::abort();
}

bool is_plain_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(),
                     [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
}

Reports::Reports(std::string_view input) : lot_(std::hash<std::string_view>()(input) % 16) {}

// The dearer a form is, the rarer its turn.
bool Reports::wants(Form form) const {
  // Only traces have a dump, so it comes on top of another form.
  if (form == Form::dump) return !takes_turns || lot_ == 0;
  const Form turn = lot_ < 11   ? Form::text
                    : lot_ < 13 ? Form::json
                    : lot_ < 15 ? Form::top
                                : Form::page;
  return !takes_turns || form == turn;
}

Model& Reports::add_trace() {
  Model& model = analysis_.add_trace("input").model();
  if (wants(Form::page)) collectors_.emplace_back(model);
  last_ = &model;
  return model;
}

int Reports::finish() {
  const Report report = analysis_.report();
  if (wants(Form::text))
    insist(is_plain_ascii(text_report(report, false)), "the text report is not plain ASCII");
  if (wants(Form::json)) insist(Json::accept(json_report(report)), "the JSON report is not JSON");
  if (last_ != nullptr && wants(Form::top))
    insist(is_plain_ascii(status_text(status_of(*last_, report.findings))),
           "top is not plain ASCII");
  if (!wants(Form::page)) return static_cast<int>(report.findings.size());

  std::vector<Timeline> timelines;
  timelines.reserve(collectors_.size());
  for (TimelineCollector& collector : collectors_) timelines.push_back(collector.finish());
  static const ptrdiff_t own_tags = count_tags(html_report({}, {}));
  insist(count_tags(html_report(report, timelines)) == own_tags,
         "the input made a tag in the page");
  return static_cast<int>(report.findings.size());
}

}  // namespace rdmatrace::fuzz
