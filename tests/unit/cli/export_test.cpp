// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/analysis.h"
#include "base/strings.h"
#include "reports/perfetto/perfetto_timeline.h"
#include "reports/text/comparison_text.h"
#include "tests/unit/support/comparing.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/nonsense.h"
#include "tests/unit/support/program.h"
#include "tests/unit/support/text.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {
namespace {

TEST(Export, SurvivesNonsense) {
  const Events events = random_events(1, 1000);
  EXPECT_EQ(read_trace(write_trace(scrubbed(events))).size(),
            read_trace(write_trace(events)).size());
  const std::string text = comparison_text(compare_events(random_events(2, 1000), events));
  EXPECT_EQ(first_wide_line(text) + first_unprintable_line(text), "");

  Model model;
  const TrackNames names(model);
  std::string bytes;
  PerfettoWriter writer(
      [&](std::span<const char> more) { bytes.append(more.begin(), more.end()); });
  PerfettoTimeline timeline(writer, kHostile, names, {});
  for (const OwnedEvent& event : events) timeline.push(event.view());
  writer.flush();
  EXPECT_TRUE(contains(bytes, "Tasks"));
  EXPECT_FALSE(contains(bytes, "\033]0;title"));
}

TEST_F(CliProgram, ExportTellsStdinFromAFileOfThatName) {
  folder_.write("stdin", read_file(healthy_).value());
  const Path before = std::filesystem::current_path();
  std::filesystem::current_path(folder_.path());
  const int status = run({"export", "stdin", "-", "-o", "both"}, faulty_);
  std::filesystem::current_path(before);
  EXPECT_EQ(status, 0) << err_;
  EXPECT_EQ(list_directory(folder_.path() / "both"),
            (std::vector{folder_.path() / "both/stdin", folder_.path() / "both/stdin.bin"}));
}

}  // namespace
}  // namespace rdmatrace::test
