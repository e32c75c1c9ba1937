// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <zlib.h>

#include "analyzers/analysis.h"
#include "base/files.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/traces.h"
#include "traces/format/chunk.h"

namespace rdmatrace::test {
namespace {

// Never remake this file: it stands for the traces that users have kept.
TEST(TracesCompatibility, ARecordingOfFormat1ReadsAsItAlwaysHas) {
  const std::string file = read_file(SOURCE_DIR "/tests/formats/1.bin").value();
  ASSERT_EQ(file.size(), 28269U);
  ASSERT_EQ(crc32(0, reinterpret_cast<const Bytef*>(file.data()), file.size()), 0x35f789caU);
  Analysis analysis({});
  Model& model = analysis.add_trace("1.bin").model();
  for (const OwnedEvent& event : read_trace(file)) model.push(event.view());
  const Report report = analysis.report();
  const TraceSummary& trace = report.traces.at(0);
  EXPECT_EQ(trace.machine.release, "6.12.122+deb12-amd64");
  EXPECT_EQ(trace.events, 2904U);
  EXPECT_TRUE(trace.ended && trace.losses.empty());
  ASSERT_EQ(report.findings.size(), 1U);
  const Finding& finding = report.findings[0];
  EXPECT_EQ(finding.kind, "mr-pool-failure");
  EXPECT_EQ(finding.facts["failed_at"].integer(), 41);
  EXPECT_EQ(finding.facts["live_mrs"].integer(), 200);
  EXPECT_EQ(finding.facts["controller"], "nvme0");
}

TEST(TracesCompatibility, EveryFormatHasItsRecording) {
  for (int format = 1; format <= kFormatVersion; ++format) {
    const auto file = read_file(SOURCE_DIR "/tests/formats/" + std::to_string(format) + ".bin");
    EXPECT_EQ(file.value_or("").substr(0, 9),
              "\x89RDMATRC" + std::string(1, static_cast<char>(format)));
  }
}

}  // namespace
}  // namespace rdmatrace::test
