// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// compare and export, in the cases that no recording has. tests/export has those that some do.
#include <gtest/gtest.h>

#include "analyzers/analysis.h"
#include "base/json.h"
#include "base/strings.h"
#include "reports/comparison_report.h"
#include "reports/perfetto/perfetto_timeline.h"
#include "tests/unit/support.h"
#include "traces/scrub/scrubber.h"

namespace rdmatrace::test {
namespace {

using Change = FindingChange::Change;

Comparison compare_events(const Events& good, const Events& bad) {
  Analysis first({});
  Analysis second({});
  Model& good_model = first.add_trace("good").model();
  Model& bad_model = second.add_trace("bad").model();
  const RunProfile good_run(good_model, nullptr);
  const RunProfile bad_run(bad_model, &good_run);
  for (const OwnedEvent& event : good) good_model.push(event.view());
  for (const OwnedEvent& event : bad) bad_model.push(event.view());
  return compare_runs(good_run, first.verdicts(), bad_run, second.verdicts());
}

Comparison compare_stories(Story& good, Story& bad) {
  good.end();
  bad.end();
  return compare_events(good.events(), bad.events());
}

void calls(Story& story, Hook hook, std::initializer_list<int> results) {
  for (const int result : results) {
    story.enter(hook);
    story.leave(result);
  }
}

TEST(Compare, OrderAndNumberOfCallsAreNoDifference) {
  Story good;
  calls(good, Hook::alloc_mr, {0, 0, -12});
  calls(good, Hook::cm_accept, {0, 0, 0, -22});
  Story bad;
  calls(bad, Hook::cm_accept, {0});
  calls(bad, Hook::alloc_mr, {-12, 0, 0, -12, 0});
  calls(bad, Hook::free_cq, {0});
  EXPECT_TRUE(compare_stories(good, bad).calls.empty());
}

TEST(Compare, AFailureThatOneTestExpectsIsNewInAnother) {
  const auto night = [](int second) {
    Story story;
    story.log("run blktests nvme/001 at noon", 1);
    calls(story, Hook::cm_accept, {-22});
    story.log("run blktests nvme/002 at noon", 1);
    calls(story, Hook::cm_accept, {0, second});
    return story;
  };
  Story good = night(0);
  Story bad = night(-22);
  const Comparison result = compare_stories(good, bad);
  ASSERT_EQ(result.calls.size(), 1);
  EXPECT_EQ(result.calls[0].test, "nvme/002");
  EXPECT_EQ(result.calls[0].number, 2);
  EXPECT_FALSE(result.worse());
}

TEST(Compare, ACallThatTheGoodRunCouldNotSeeIsNoDifference) {
  for (const Hook missing : {Hook::cm_accept, Hook::none}) {
    Story good(4096, missing);
    Story bad;
    calls(bad, Hook::cm_accept, {-22});
    EXPECT_EQ(compare_stories(good, bad).calls.empty(), missing == Hook::cm_accept);
  }
}

TEST(Compare, FindingsAreMatchedByTestAndNotByLineNumber) {
  const auto warn = [](Story& story, const std::string& test, const std::string& where) {
    story.log("run blktests " + test + " at noon", 1);
    if (!where.empty()) story.log("WARNING: CPU: 1 PID: 7 at " + where);
    story.wait(5s);
  };
  Story good;
  warn(good, "nvme/001", "qp.c:42 destroy+0x95/0x160");
  warn(good, "nvme/002", "");
  warn(good, "nvme/003", "mr.c:7 map+0x1/0x10");
  Story bad;
  warn(bad, "nvme/001", "qp.c:57 destroy+0xaf/0x1b0");
  warn(bad, "nvme/002", "qp.c:57 destroy+0xaf/0x1b0");
  std::vector<std::pair<Change, Strings>> seen;
  for (const FindingChange& one : compare_stories(good, bad).findings)
    seen.emplace_back(one.change, one.tests);
  EXPECT_EQ(seen, (decltype(seen){{Change::came, {"nvme/002"}},
                                  {Change::only_good, {"nvme/003"}},
                                  {Change::stayed, {"nvme/001"}}}));
}

TEST(Compare, ATestThatBrokeIsWorseWithoutAFinding) {
  const auto night = [](std::string_view status) {
    Story story;
    story.log("run blktests nvme/001 at noon", 1);
    story.add(Builder<event::TestResult>()
                  .set(&event::TestResult::test, "nvme/001")
                  .set(&event::TestResult::variant, kHostile)
                  .set(&event::TestResult::status, status));
    story.end();
    return story.events();
  };
  const Comparison broke = compare_events(night("pass"), night("fail"));
  EXPECT_TRUE(broke.worse());
  const std::string text = comparison_text(broke);
  EXPECT_TRUE(text.starts_with("BAD is worse: 1 test broke.")) << text;
  EXPECT_EQ(first_wide_line(text) + first_unprintable_line(text), "");
  EXPECT_TRUE(Json::accept(comparison_json(broke)));
  EXPECT_FALSE(compare_events(night("fail"), night("pass")).worse());
  EXPECT_EQ(compare_events(night("pass"), night("not run")).shared_tests, 0);
}

Events scrubbed(const Events& events) {
  Scrubber scrubber;
  for (const OwnedEvent& event : events) scrubber.study(event.view());
  scrubber.settle();
  Events result;
  for (const OwnedEvent& event : events) result.push_back(scrubber.scrub(event.view()));
  return result;
}

std::string scrubbed_line(std::string_view line, std::string_view host = "lab7.corp.acme") {
  const Events events =
      scrubbed({Builder<event::Environment>().set(&event::Environment::host, host),
                Builder<event::Log>().set(&event::Log::text, line)});
  const auto& log = *events[1].view().as<event::Log>();
  return std::string(text_of(log, log.text));
}

TEST(Scrub, ReplacesInText) {
  const std::vector<std::pair<std::string, std::string>> lines{
      {"10.1.2.3:4420 to 10.1.2.4, 10.1.2.3.", "198.18.0.1:4420 to 198.18.0.2, 198.18.0.1."},
      {"::ffff:10.1.2.3 ip10.1.2.3", "::ffff:198.18.0.1 ip198.18.0.1"},
      {"[2a01:4f8::5]:4420 fe80::5%eth0", "[2001:db8:0:1:200::1]:4420 fe80::200:0:0:1%eth0"},
      {"fe80:0000:0000:0000:9890:cbff:fee3:6bbb:4420 T10:9890CBFFFEE36BBB",
       "fe80:0000:0000:0000:0200:0000:0000:0001:4420 T10:0200000000000001"},
      {"dgid=fe800000000000009890cbfffee36bbb", "dgid=fe800000000000000200000000000001"},
      {"enx525400c0fe12: 52:54:00:c0:fe:12", "enx020000000001: 02:00:00:00:00:01"},
      {"(sda1): 0d1e5a3c-7b1f-4c58-9d52-6a0c3f1e8b21",
       "(sda1): 02000000-0000-0000-0000-000000000001"},
      {"LAB7 lab7_disk lab7.corp.acme x.corp.acme",
       "machine-1 machine-1_disk machine-1 x.domain-1"},
      {"from bob@mail.acme.com, /home/carol/img", "from domain-2, /home/user-1/img"},
      {"nfs: server filer3 not responding", "nfs: server machine-2 not responding"},
      {"for subsystem vault for NQN iqn.1994-05.com.acme:c0.",
       "for subsystem nqn.2000-01.invalid.scrubbed:1 for NQN nqn.2000-01.invalid.scrubbed:2."},
      {"usb 1-1: SerialNumber: S4EWNX0N", "usb 1-1: SerialNumber: serial-1"},
      {"key DHHC-1:00:abc/def+g=: bad", "key DHHC-1:secret-1: bad"},
      {"RBX: ffff888104912abc 0xffff888104912000 18446612686441622204",
       "RBX: feed000000000abc 0xfeed000000000000 18369338455114123964"},
      {"RIP: 0033:0x7f4757f3e9cd", "RIP: 0033:0xfeed000009cd"},
      {"Object 1: 10 76 94 c0 ff ff ff ff  .v......", "Object 1: (bytes removed)"},
      {"Code: 48 c7 c7 10 76", "Code: (removed)"},
      {"Kernel Offset: 0x1e000000 from 0xffffffff81000000", "Kernel Offset: (removed)"},
  };
  for (const auto& [line, expected] : lines) EXPECT_EQ(scrubbed_line(line), expected);
}

TEST(Scrub, KeepsWhatAMaintainerNeeds) {
  for (const char* line :
       {"sd 0:0:0:0: [sda] mlx5_core 0000:3b:00.0: at 12:34:56 on 127.0.0.1, 0.0.0.0 and ::1",
        "RAX: 0000000000000027 RBX: dead000000000122 RCX: 6b6b6b6b6b6b6b6b RDX: fffffffffffffff4",
        "6.13.0-rc1-g1a2b3c4d5e6f teardown.part.0+0xa2/0xd0 rkey 0x1a2b3c4d, 1099511627776 bytes",
        "NQN \"nqn.2014-08.org.nvmexpress.discovery\"", "fa fb fb fb fc fc fc fc 00 00",
        "CDB: Read(10) 28 00 00 12 34 56 00 00 08 00"}) {
    EXPECT_EQ(scrubbed_line(line), line);
  }
  EXPECT_EQ(scrubbed_line("nvme nvme0: up", "nvme0"), "nvme nvme0: up");
  EXPECT_EQ(scrubbed_line("worker_thread of worker", "worker"), "worker_thread of machine-1");
}

TEST(Scrub, DropsWhatCouldBeAnything) {
  Builder<event::Log> from_process;
  from_process->facility = 3;
  Builder<event::ModifyQp> modify;
  modify->mask = kernel::kAttrState;
  modify->state = kernel::kErr;
  modify->dest_qp_num = 0xc094a0de;
  Builder<event::CmCall> login;
  login->private_length = 16;
  login->private_data[8] = 0x77;
  const Events events =
      scrubbed({Builder<event::Environment>().set(&event::Environment::command,
                                                  "/opt/qa/check -p pw nvme/008"),
                from_process.set(&event::Log::text, "login of carol"), modify, login});
  const auto& environment = *all_of_type<event::Environment>(events).at(0);
  EXPECT_EQ(text_of(environment, environment.command), "check nvme/008 ...");
  const auto& log = *all_of_type<event::Log>(events).at(0);
  EXPECT_EQ(text_of(log, log.text), "(removed)");
  EXPECT_EQ(all_of_type<event::ModifyQp>(events).at(0)->state, kernel::kErr);
  EXPECT_EQ(all_of_type<event::ModifyQp>(events).at(0)->dest_qp_num, 0);
  EXPECT_EQ(all_of_type<event::CmCall>(events).at(0)->private_data[8], 0);
}

TEST(Scrub, KeepsDistancesButNotThoseThatAreAnAddress) {
  constexpr Address kBuffer = 0xffff'8881'0491'2abc;
  AddressMap map;
  map.widen_pages(16384);
  map.add(kBuffer, 1 << 20);
  map.add(0, kBuffer);
  map.add(0, 1 << 30);
  map.add(kBuffer + (1 << 30));
  map.settle();
  const Address moved = map.replace(kBuffer);
  EXPECT_EQ(moved, 0xfeed'0000'0000'2abc);
  EXPECT_EQ(map.replace(kBuffer + 999999) - moved, 999999);
  EXPECT_GT(map.replace(kBuffer + (1 << 30)) - moved, 1 << 20);
  EXPECT_LT(map.replace(kBuffer + (1 << 30)) - moved, 2 << 20);
  EXPECT_EQ(map.replace(0x2000'0000), 0x2000'0000);
}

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

}  // namespace
}  // namespace rdmatrace::test
