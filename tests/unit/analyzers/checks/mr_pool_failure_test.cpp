// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>

#include <algorithm>

#include "analyzers/analysis.h"
#include "base/strings.h"
#include "cli/recording/profiles.h"
#include "loader/sources/driver_resources.h"
#include "rdma/constants.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"
#include "tests/unit/support/logs.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/traces.h"
#include "traces/events/event.h"

namespace rdmatrace::test {
namespace {

struct Pool {
  uint32_t made = 3;
  int error = kernel::kEnomem;
  uint32_t max_mr = 1000;
  uint32_t pages = 64;  // the device takes 128
};

void fail_pool(Story& story, const Pool& pool) {
  story.qp(0x100, 17);
  Builder<event::MrPool> arguments;
  arguments->qp = 0x100;
  arguments->size = 32;
  story.enter(Hook::mr_pool_init, arguments);
  Builder<event::AllocMr> request;
  request->device = Story::kDevice;
  request->max_mr = pool.max_mr;
  request->max_num_sg = pool.pages;
  request->max_pages = 128;
  for (uint32_t i = 0; i < pool.made; ++i) {
    story.enter(Hook::alloc_mr, request);
    story.mr(0x1000 + i);
    story.leave();
  }
  story.enter(Hook::alloc_mr, request);
  story.leave(pool.error);
  story.leave(pool.error);
}

std::string pool_cause(const Pool& pool, uint32_t device_flags = 0) {
  Story story;
  story.device("adapter0", false, device_flags);
  fail_pool(story, pool);
  return only_finding(story, "mr-pool-failure").facts["cause"].text();
}

TEST(AnalyzersMrPool, LimitMemoryAndParameterAreToldApart) {
  EXPECT_EQ(pool_cause({.max_mr = 3}), "limit");
  EXPECT_EQ(pool_cause({.error = kernel::kEinval, .max_mr = 3}), "limit");
  EXPECT_EQ(pool_cause({.max_mr = 4}), "memory");
  EXPECT_EQ(pool_cause({.error = kernel::kEinval}), "limit");
  EXPECT_EQ(pool_cause({.made = 0, .error = kernel::kEinval}), "parameter");
  EXPECT_EQ(pool_cause({.made = 0, .pages = 129}), "parameter");
  EXPECT_EQ(pool_cause({.made = 0, .error = kernel::kEopnotsupp}), "parameter");
  // Its older MRs were never counted, so it may be at its limit.
  EXPECT_EQ(pool_cause({}, RT_EXISTING), "unknown");
}

// Made-up numbers in the layout of iw_cxgb4's debugfs file in Linux 6.12.
std::string cxgb4_stats(int tpt_failures) {
  return fmt::format(
      "   Object:      Total    Current        Max       Fail\n"
      "     PDID:      65536          2          2          0\n"
      "      QID:      24576         64         64          7\n"
      "     SRQS:          0          0          0          0\n"
      "   TPTMEM:    4194304    4194272    4194304 {:10}\n"
      "   PBLMEM:   91224064      65536      65536          0\n"
      "   RQTMEM:  128116736       4096       4096          0\n"
      "  OCQPMEM:          0          0          0          0\n"
      "  DB FULL:          0\n"
      " DB State: NORMAL Transitions 0 FC Interruptions 0\n"
      "TCAM_FULL:          0\n"
      "AVAILABLE IRD:     589824\n",
      tpt_failures);
}

TEST(AnalyzersMrPool, TheCxgb4RowWhoseFailRoseIsNamed) {
  for (const int failures_after : {2, 3}) {
    const Folder root;
    root.link("sys/class/infiniband/cxgb4_0/device", "../../../0000:02:00.4");
    root.link("sys/class/infiniband/mlx5_0/device", "../../../0000:03:00.0");
    Story story;
    const auto read_table = [&](int failures, rt_occasion occasion) {
      root.write("sys/kernel/debug/iw_cxgb4/0000:02:00.4/stats", cxgb4_stats(failures));
      post_driver_resources(recording_profiles(), root.path(), occasion,
                            [&](OwnedEvent row) { story.add(std::move(row)); });
    };
    story.device("cxgb4_0", false);
    story.use_driver("cxgb4");
    read_table(2, RT_AT_START);
    EXPECT_EQ(all_of_type<event::DriverResource>(story.events()).size(), 7U);
    fail_pool(story, {});
    read_table(failures_after, RT_AT_FAILURE);

    const Finding finding = only_finding(story, "mr-pool-failure");
    EXPECT_EQ(facts(finding, "failed_at pool_size errno live_mrs"), R"(4 32 "ENOMEM" 3)");
    if (failures_after == 2) {
      EXPECT_EQ(facts(finding, "cause"), R"("memory")");
      EXPECT_FALSE(finding.facts.contains("driver_resource"));
      continue;
    }
    EXPECT_EQ(
        facts(finding, "cause driver_resource"),
        R"("limit" {"row":"TPTMEM","total":4194304,"current":4194272,"max":4194304,"fail":3})");
    EXPECT_TRUE(std::any_of(finding.details.begin(), finding.details.end(), [](const Detail& d) {
      return contains(d.text, "room for 131,072 MRs");
    }));
  }
}

TEST(MrPoolFailureInALog, WordingsThatNoSampleHas) {
  expect_in_log("nvme nvme0: failed to initialize PI MR pool sized 128 for QID 1",
                "mr-pool-failure", "integrity");
  expect_in_log("scsi host4: ib_srp: FR pool allocation failed (-12)", "mr-pool-failure", "ENOMEM");
}

}  // namespace
}  // namespace rdmatrace::test
