// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/program.h"

namespace rdmatrace::test {
namespace {

TEST_F(CliProgram, DumpKeepsToATimeRange) {
  EXPECT_EQ(run({"dump", "--json", "--since", "12", "--until", "18s", faulty_}), 0);
  EXPECT_EQ(split(out_, "\n").size(), 1U) << out_;
  EXPECT_TRUE(contains(out_, R"("event":"log")")) << out_;
}

TEST_F(CliProgram, DumpSaysWhichClockItsTimesAreOf) {
  const std::string sample = SOURCE_DIR "/traces/samples/healthy-nvme.bin";
  EXPECT_EQ(run({"dump", "--since", "1", "--until", "2", sample}), 0);
  EXPECT_EQ(out_, "");
  EXPECT_TRUE(contains(err_, "no event is selected")) << err_;
  EXPECT_TRUE(contains(err_, "What the report has at 1.000 s is ")) << err_;
  EXPECT_EQ(run({"dump", "--since", "1", sample}), 0);
  EXPECT_FALSE(contains(err_, "no event is selected")) << err_;
  EXPECT_TRUE(contains(err_, "What the report has at 1.000 s is ")) << err_;
  EXPECT_EQ(run({"dump", "--since", "999999", sample}), 0);
  EXPECT_TRUE(contains(err_, "healthy-nvme.bin runs from ")) << err_;
  EXPECT_EQ(run({"dump", sample}), 0);
  EXPECT_EQ(err_, "");
}

TEST_F(CliProgram, CompareGivesLogsNoExitStatus) {
  const std::string log = SOURCE_DIR "/logs/samples/faults.dmesg";
  run({"compare", log, log});
  EXPECT_TRUE(contains(out_, "faults.dmesg")) << out_ << err_;
  EXPECT_FALSE(contains(out_, "exit status")) << out_;
}

std::string trace_with_qp_17_on(const Strings& devices) {
  Story story;
  Address device = kFirstDevice;
  for (const std::string& name : devices) {
    story.device(name, true, 0, ++device);
    story.qp(device << 8, 17, {.device = device});
    story.bring_up(device << 8, 18);
  }
  story.end();
  return write_trace(story.events());
}

size_t lines_with(std::string_view text, std::string_view part) {
  const auto lines = split(text, "\n");
  return std::count_if(lines.begin(), lines.end(), [&](auto line) { return contains(line, part); });
}

TEST_F(CliProgram, DumpTellsApartTheQpsOfTwoDevices) {
  const std::string two = folder_.write("two.bin", trace_with_qp_17_on({"rxe0", "rxe1"}));
  EXPECT_EQ(run({"dump", "--qp", "rxe1/17", two}), 0);
  EXPECT_EQ(err_, "");
  EXPECT_TRUE(contains(out_, "qp=0xd00200") && !contains(out_, "qp=0xd00100")) << out_;
  EXPECT_EQ(lines_with(out_, "life="), 0U);
  const size_t life = split(out_, "\n").size();

  EXPECT_EQ(run({"dump", "--qp", "0x11", two}), 0);
  EXPECT_TRUE(contains(err_, "number 17, on rxe0, rxe1")) << err_;
  EXPECT_EQ(lines_with(out_, " life=rxe0/17"), life);
  EXPECT_EQ(lines_with(out_, " life=rxe1/17"), life);
  EXPECT_EQ(split(out_, "\n").size(), 2 * life);

  expect_refusal({"dump", "--qp", "mlx5_0/17", two}, "no QP 17 was recorded on mlx5_0");
  for (const char* bad : {"rxe0", "rxe0/", "/17", "-1", "4294967296"})
    expect_refusal({"dump", std::string("--qp=") + bad, two}, "names no QP");
}

TEST_F(CliProgram, DumpTellsApartTheQpsOfTwoMachines) {
  const std::string host = folder_.write("host.bin", trace_with_qp_17_on({"rxe0"}));
  const std::string target = folder_.write("target.bin", trace_with_qp_17_on({"rxe0"}));
  EXPECT_EQ(run({"dump", "--qp", "17", host, healthy_}), 0);
  EXPECT_EQ(err_, "");
  EXPECT_EQ(run({"dump", "--json", "--qp", "rxe0/17", host, target}), 0);
  EXPECT_TRUE(contains(err_, "rxe0 in " + host + ", rxe0 in " + target)) << err_;
  EXPECT_EQ(2 * lines_with(out_, R"(host.bin","life":"rxe0/17")"), split(out_, "\n").size());
}

}  // namespace
}  // namespace rdmatrace::test
