// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Made-up events, for what no guest can stage. Real recordings are in samples_test.cpp.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "analyzers/analysis.h"
#include "analyzers/relating/folding.h"
#include "base/strings.h"
#include "loader/sources/driver_resources.h"
#include "rdma/reject_reasons.h"
#include "rdma/transition_rules.h"
#include "tests/unit/support.h"
#include "traces/events/live_state.h"
#include "traces/events/names.h"

namespace rdmatrace::test {
namespace {

Report analyze(const Story& story) {
  Analysis analysis({});
  Model& model = analysis.add_trace("made-up").model();
  for (const OwnedEvent& event : story.events()) model.push(event.view());
  return analysis.report();
}

// "found", "clean", or the reason why it was not checked.
std::string verdict(const Story& story, std::string_view kind) {
  for (const CheckResult& check : analyze(story).checks) {
    if (check.kind != kind) continue;
    if (check.status == CheckResult::Status::not_checked) return check.reason;
    return check.status == CheckResult::Status::found ? "found" : "clean";
  }
  return "no such check";
}

Strings unchecked(const Story& story) {
  Strings kinds;
  for (const CheckResult& check : analyze(story).checks) {
    if (check.status == CheckResult::Status::not_checked) kinds.push_back(check.kind);
  }
  return kinds;
}

Finding only_finding(const Story& story, std::string_view kind) {
  const Report report = analyze(story);
  EXPECT_EQ(report.findings.size(), 1U);
  EXPECT_EQ(report.findings.at(0).kind, kind);
  return report.findings.at(0);
}

// The named facts as JSON, joined by spaces.
std::string facts(const Finding& finding, std::string_view names) {
  std::string text;
  for (const std::string_view name : split(names, " ")) {
    text += (text.empty() ? "" : " ") + Json(finding.facts).at(std::string(name)).dump();
  }
  return text;
}

Story on_rxe(uint32_t page_size = 4096, Hook missing = Hook::none) {
  Story story(page_size, missing);
  story.device("rxe0", true);
  return story;
}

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
      post_driver_resources(root.path(), occasion,
                            [&](OwnedEvent row) { story.add(std::move(row)); });
    };
    story.device("cxgb4_0", false);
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

Story page_set(rt_page_storage storage, Address address, uint32_t system_page = 16384) {
  Story story = on_rxe(system_page);
  story.mr(0x1000);
  Builder<event::SetPage> page;
  page->mr = 0x1000;
  page->address = address;
  page->page_size = 4096;
  page->storage = storage;
  story.add(page);
  return story;
}

TEST(AnalyzersPages, OnlyAPageListLosesTheOffset) {
  const char* kind = "lost-page-offset";
  EXPECT_EQ(facts(only_finding(page_set(RT_STORAGE_PAGE_LIST, 0x43000), kind),
                  "address_given address_used distance owner"),
            R"("0x43000" "0x40000" 12288 "nvme_rdma")");
  EXPECT_EQ(verdict(page_set(RT_STORAGE_PAGE_LIST, 0x44000), kind), "clean");
  EXPECT_EQ(verdict(page_set(RT_STORAGE_PAGE_LIST, 0x43000, 4096), kind), "clean");
  EXPECT_EQ(verdict(page_set(RT_STORAGE_MAP, 0x43000), kind), "clean");
  EXPECT_EQ(verdict(page_set(RT_STORAGE_PAGE_INFO, 0x43000), kind), "clean");
  EXPECT_TRUE(contains(verdict(page_set(RT_STORAGE_UNKNOWN, 0x43000), kind), "we do not know"));
}

// A letter for each copy, for where its data was seen: adjacent, successor, both or neither.
Story page_copies(std::string_view outcomes) {
  Story story = on_rxe(16384);
  for (const char outcome : outcomes) {
    Builder<event::PageCopy> copy;
    copy->beyond = 512;
    copy->equals_adjacent = outcome == 'a' || outcome == 'b';
    copy->equals_successor = outcome == 's' || outcome == 'b';
    story.add(copy);
  }
  return story;
}

TEST(AnalyzersPages, AnOverrunIsConfirmedPredictedOrMended) {
  const char* kind = "mr-page-overrun";
  EXPECT_EQ(facts(only_finding(page_copies("ba"), kind), "confirmed bytes"), "true 512");
  const Finding predicted = only_finding(page_copies("b"), kind);
  EXPECT_EQ(facts(predicted, "confirmed"), "false");
  EXPECT_EQ(predicted.severity, Severity::warning);
  EXPECT_EQ(verdict(page_copies("bsn"), kind), "clean");
  EXPECT_EQ(verdict(page_copies("sa"), kind), "found");
  EXPECT_TRUE(contains(verdict(page_copies("n"), kind), "had changed"));
}

TEST(AnalyzersCoverage, AMissingProbeOrItsLossesTurnOffOnlyTheChecksThatNeedIt) {
  EXPECT_EQ(unchecked(on_rxe()), Strings{});
  const std::map<Hook, Strings> needs{
      {Hook::rxe_set_page, {"lost-page-offset", "mr-page-overrun"}},
      {Hook::alloc_mr, {"mr-pool-failure"}},
      {Hook::mr_pool_get, {"mr-pool-empty"}},
      {Hook::drain_qp, {"slow-teardown", "stuck-call"}},
      {Hook::nvme_timeout, {"command-timeout"}},
      {Hook::rxe_ack, {"stale-rkey", "remote-access-denied"}},
      {Hook::srp_login, {}},
  };
  for (const auto& [hook, kinds] : needs) {
    SCOPED_TRACE(hook_info(hook).name);
    EXPECT_EQ(unchecked(on_rxe(4096, hook)), kinds);
    Story story = on_rxe();
    story.loss(RT_LOSS_RING_FULL, hook);
    EXPECT_EQ(unchecked(story), kinds);
  }
  EXPECT_EQ(verdict(on_rxe(4096, Hook::alloc_mr), "mr-pool-failure"), "no such symbol");
}

TEST(AnalyzersCoverage, LossesOfNoParticularProbe) {
  Story story = on_rxe();
  story.loss(RT_LOSS_LOG_OVERRUN, Hook::none);
  EXPECT_EQ(unchecked(story), Strings{"kernel-oops"});
  story.loss(RT_LOSS_DAMAGED, Hook::none);
  EXPECT_EQ(unchecked(story), all_kinds());
  EXPECT_EQ(analyze(story).traces.at(0).lost(), 6U);
}

TEST(AnalyzersCoverage, WhatOnlyRxeShowsIsNotCleanElsewhere) {
  Story story;
  story.device("adapter0", false);
  story.qp(0x100, 17);
  EXPECT_EQ(unchecked(story),
            (Strings{"lost-page-offset", "mr-page-overrun", "stale-rkey", "remote-access-denied",
                     "leftover-completions", "cq-overflow"}));
}

TEST(AnalyzersCoverage, AnOpThatWasArmedLateMissedNothingOfALaterExcerpt) {
  for (const uint16_t flags : {0, int{RT_EXISTING}}) {
    Story story = on_rxe();
    story.qp(0x100, 17);
    Builder<event::DriverOp> op;
    op.header().flags = flags;
    op->device = Story::kDevice;
    op->probe = index_of(Hook::op_post_send);
    op->armed = op->late = 1;
    story.add(op);
    EXPECT_EQ(verdict(story, "post-failed"),
              flags == 0 ? "rxe0's post_send was not traced throughout" : "clean");
  }
}

TEST(AnalyzersCoverage, OpsThatWereArmedBeforeTheirDeviceWasListedAreRestatedAfterIt) {
  Story whole;
  Builder<event::DriverOp> early;
  early->device = Story::kDevice;
  early->probe = index_of(Hook::op_post_send);
  whole.add(early);
  whole.device("rxe0", true);
  LiveState state;
  for (const OwnedEvent& event : whole.events()) state.observe(event.view());
  Story part;
  state.replay([&](Event event) { part.add(OwnedEvent(event)); });
  part.qp(0x100, 17);
  EXPECT_EQ(verdict(part, "post-failed"), "clean");
}

TEST(AnalyzersCoverage, OfDevicesThatWereAlikeOneIsKept) {
  Story story;
  Builder<event::Gone> gone;
  gone->kind = RT_OBJECT_DEVICE;
  gone->object = Story::kDevice;
  for (int test = 0; test < 100; ++test) {
    story.device("soft0", test != 50);
    story.qp(0x100, 17);
    story.add(gone);
  }
  Model model;
  for (const OwnedEvent& event : story.events()) model.push(event.view());
  EXPECT_EQ(model.objects.all_devices().size(), 2U);
  EXPECT_EQ(verdict(story, "stale-rkey"), "rxe only, and soft0 was used");
}

class AnalyzersStuckCall : public testing::Test {
 protected:
  AnalyzersStuckCall() {
    story_.qp(0x100, 17);
    story_.enter(Hook::destroy_qp, 0x100);
    story_.wait(30s);
  }

  Story story_ = on_rxe();
};

TEST_F(AnalyzersStuckCall, AStackThatShowsTheCallConfirmsIt) {
  story_.stack("schedule+0x10\ncmd_exec+0x20\ndestroy_qp+0x30\n");
  EXPECT_EQ(facts(only_finding(story_, "stuck-call"), "function asleep_in qp_num"),
            R"("destroy_qp" "cmd_exec" 17)");
}

TEST_F(AnalyzersStuckCall, AThreadThatIsElsewhereHasMissedItsReturn) {
  story_.stack("schedule+0x10\ndestroy_qp_common+0x30\n");
  EXPECT_EQ(verdict(story_, "stuck-call"), "clean");
}

TEST_F(AnalyzersStuckCall, SoHasAThreadThatIsGone) {
  story_.stack("", "X");
  EXPECT_EQ(verdict(story_, "stuck-call"), "clean");
}

TEST_F(AnalyzersStuckCall, AMissedReturnIsNeitherStuckNorSlow) {
  story_.miss_return();
  EXPECT_EQ(verdict(story_, "stuck-call"), "clean");
  EXPECT_TRUE(analyze(story_).findings.empty());
}

TEST_F(AnalyzersStuckCall, WithoutAStackNothingIsClaimed) {
  story_.end();
  EXPECT_TRUE(verdict(story_, "stuck-call").starts_with("destroy_qp has no return"));
}

Finding made_up(const std::string& kind, Depth depth, Time time, Link link, size_t trace = 0) {
  Finding finding;
  finding.kind = finding.title = finding.signature = kind;
  finding.depth = depth;
  finding.begin = finding.end = time;
  finding.links = {link};
  finding.trace = trace;
  return finding;
}

std::string folded(std::vector<Finding> findings, const std::vector<Clock>& clocks = {Clock{}}) {
  std::string text;
  for (const Finding& finding : fold_repeats(fold_effects(std::move(findings), clocks))) {
    text += fmt::format("{}x{}({}) ", finding.kind, finding.count,
                        fmt::join(finding.consequences, ","));
  }
  return text;
}

constexpr Link kQp1{Link::To::qp, 1};
constexpr Link kQp2{Link::To::qp, 2};

TEST(AnalyzersFolding, AnEffectNeedsALinkedCauseShortlyBeforeIt) {
  const Finding cause = made_up("a", Depth::cause, 100s, kQp1);
  EXPECT_EQ(folded({made_up("b", Depth::timeout, 105s, kQp1), cause}), "ax1(b) ");
  EXPECT_EQ(folded({cause, made_up("b", Depth::timeout, 105s, kQp2)}), "ax1() bx1() ");
  EXPECT_EQ(folded({cause, made_up("b", Depth::timeout, 111s, kQp1)}), "ax1() bx1() ");
  EXPECT_EQ(folded({cause, made_up("b", Depth::timeout, 99s, kQp1)}), "bx1() ax1() ");
  EXPECT_EQ(folded({cause, made_up("b", Depth::cause, 101s, kQp1)}), "ax1() bx1() ");
}

TEST(AnalyzersFolding, ChainsEndAtTheirRootAndRepeatsAreCounted) {
  const Finding cause = made_up("a", Depth::cause, 100s, kQp1);
  Finding middle = made_up("b", Depth::first_error, 101s, kQp1);
  middle.links.push_back(kQp2);
  EXPECT_EQ(folded({cause, middle, made_up("c", Depth::aftermath, 102s, kQp2)}), "ax1(b,c) ");
  EXPECT_EQ(folded({cause, made_up("a", Depth::cause, 500s, kQp2)}), "ax2() ");
}

TEST(AnalyzersFolding, ARecoveredErrorHidesNoRealOne) {
  Finding cause = made_up("a", Depth::cause, 100s, kQp1);
  cause.recovered = true;
  EXPECT_EQ(folded({cause, made_up("b", Depth::timeout, 101s, kQp1)}), "ax1() bx1() ");
}

TEST(AnalyzersFolding, OnlyConnectionsReachIntoARelatedTrace) {
  const auto pair = [](Link link) {
    return std::vector{made_up("a", Depth::cause, 100s, link),
                       made_up("b", Depth::timeout, 701s, link, 1)};
  };
  const Link connection{Link::To::connection, 1};
  EXPECT_EQ(folded(pair(connection), {{0}, {0, -600s}}), "ax1(b) ");
  EXPECT_EQ(folded(pair(connection), {{0}, {1, -600s}}), "ax1() bx1() ");
  EXPECT_EQ(folded(pair(kQp1), {{0}, {0, -600s}}), "ax1() bx1() ");
}

using Traces = std::vector<std::vector<Handshake>>;

// The target's clock is `ahead`, and it takes 5 ms to answer.
void shake(Traces& traces, size_t host, size_t target, Duration ahead, Duration there,
           Duration back) {
  const uint64_t identity = host * 1000 + traces[host].size();
  const Time sent = 1000s + 1s * traces[host].size();
  traces[host].push_back({identity, false, sent, sent + there + 5ms + back});
  traces[target].push_back({identity, true, sent + there + ahead, sent + there + 5ms + ahead});
}

TEST(AnalyzersClocks, TheQuickestMessageEachWayBoundsTheOffset) {
  Traces traces(2);
  shake(traces, 0, 1, 300s, 1ms, 40ms);
  shake(traces, 0, 1, 300s, 40ms, 3ms);
  Clock clock = align_clocks(traces).at(1);
  EXPECT_EQ(clock.base, 0U);
  EXPECT_EQ(clock.offset, -300s + 1ms);
  EXPECT_EQ(clock.uncertainty, 2ms);

  // Ports that are used again match by chance.
  shake(traces, 0, 1, 900s, 1ms, 1ms);
  std::swap(traces[0], traces[1]);
  clock = align_clocks(traces).at(1);
  EXPECT_EQ(clock.offset, 300s - 1ms);
  EXPECT_EQ(clock.connections, 2U);
}

TEST(AnalyzersClocks, OffsetsChainAndUnrelatedTracesStandAlone) {
  Traces traces(4);
  shake(traces, 0, 3, 300s, 1ms, 1ms);
  shake(traces, 1, 3, 100s, 2ms, 2ms);
  traces[2].push_back({77, true, 1s, 2s});
  const std::vector<Clock> clocks = align_clocks(traces);
  EXPECT_EQ(clocks[1].base, 0U);
  EXPECT_EQ(clocks[1].offset, -200s);
  EXPECT_EQ(clocks[1].uncertainty, 3ms);
  EXPECT_EQ(clocks[2].base, 2U);
  EXPECT_EQ(clocks[2].connections, 0U);
}

// Each spends 100 ms in reconnecting, and the given milliseconds in draining.
std::vector<Timing> resets(const std::vector<int>& drains) {
  std::vector<Timing> timings;
  for (const int drain : drains) {
    Timing& timing = timings.emplace_back(Timing{"reset", "nvme0"});
    timing.phases = {{"reconnect", 100ms}, {"drain", drain * 1ms}};
    timing.total = 100ms + drain * 1ms;
  }
  return timings;
}

TEST(AnalyzersResetLoops, SpreadHistogramAndOutliers) {
  const ResetLoop loop = find_reset_loops(resets({20, 10, 900, 30})).at(0);
  ASSERT_EQ(loop.spreads.size(), 3U);
  EXPECT_EQ(loop.spreads[0].name, "total");
  EXPECT_EQ(loop.spreads[0].min, 110ms);
  EXPECT_EQ(loop.spreads[0].median, 125ms);
  EXPECT_EQ(loop.spreads[0].max, 1000ms);
  EXPECT_EQ(loop.histogram.front().resets, 3U);
  EXPECT_EQ(loop.histogram.back().resets, 1U);
  ASSERT_EQ(loop.outliers.size(), 1U);
  EXPECT_EQ(loop.outliers[0].number, 3U);
  EXPECT_EQ(loop.outliers[0].phase, "drain");
  EXPECT_EQ(loop.outliers[0].excess, 875ms);
  EXPECT_EQ(find_reset_loops(resets({5, 5})).at(0).histogram.front().resets, 2U);
}

TEST(AnalyzersResetLoops, ALoopIsOfOneController) {
  std::vector<Timing> timings = resets({1, 2, 3});
  timings[1].subject = "nvme1";
  timings[2].trace = 1;
  EXPECT_TRUE(find_reset_loops(timings).empty());
}

TEST(AnalyzersResetLoops, GrowthIsNotNoise) {
  const auto growth = [](const std::vector<Timing>& timings) {
    std::string text;
    const ResetLoop loop = find_reset_loops(timings).at(0);
    for (const auto& [what, first, last] : loop.growth) {
      text += fmt::format("{} {:g} {:g}", what, first, last);
    }
    return text;
  };
  EXPECT_EQ(growth(resets({0, 100, 200, 300, 400, 500})), "seconds 0.1 0.6");
  std::vector<Timing> noisy = resets({0, 100, 50, 0, 20, 900});
  EXPECT_EQ(growth(noisy), "");
  for (size_t i = 0; i < noisy.size(); ++i) noisy[i].live_after = {4, 2, 100 + i};
  EXPECT_EQ(growth(noisy), "mrs 100 105");
}

// "REQUIRED / OPTIONAL", in the order of the bits.
std::string rule_text(uint32_t type, uint32_t from, uint32_t to) {
  const TransitionRule rule = transition_rule(type, from, to).value();
  if (!rule.allowed) return "forbidden";
  return name_of(Meaning::qp_mask, rule.required) + " / " +
         name_of(Meaning::qp_mask, rule.optional);
}

// What ib_modify_qp_is_ok accepts in Linux 6.12, for RC, UC and UD.
TEST(AnalyzersTransitions, RulesAreThoseOfTheKernel) {
  const std::string running = "CUR_STATE|ACCESS_FLAGS|ALT_PATH|";
  const Strings while_running{"none / " + running + "MIN_RNR_TIMER|PATH_MIG_STATE",
                              "none / " + running + "PATH_MIG_STATE", "none / CUR_STATE|QKEY"};
  const std::map<std::string, Strings> special{
      {"RESET>INIT",
       {"ACCESS_FLAGS|PKEY_INDEX|PORT / none", "ACCESS_FLAGS|PKEY_INDEX|PORT / none",
        "PKEY_INDEX|PORT|QKEY / none"}},
      {"RESET>ERR", Strings(3, "forbidden")},
      {"INIT>INIT",
       {"none / ACCESS_FLAGS|PKEY_INDEX|PORT", "none / ACCESS_FLAGS|PKEY_INDEX|PORT",
        "none / PKEY_INDEX|PORT|QKEY"}},
      {"INIT>RTR",
       {("AV|PATH_MTU|RQ_PSN|MIN_RNR_TIMER|MAX_DEST_RD_ATOMIC|DEST_QPN / "
         "ACCESS_FLAGS|PKEY_INDEX|ALT_PATH"),
        "AV|PATH_MTU|RQ_PSN|DEST_QPN / ACCESS_FLAGS|PKEY_INDEX|ALT_PATH",
        "none / PKEY_INDEX|QKEY"}},
      {"RTR>RTS",
       {"TIMEOUT|RETRY_CNT|RNR_RETRY|MAX_QP_RD_ATOMIC|SQ_PSN / " + running +
            "MIN_RNR_TIMER|PATH_MIG_STATE",
        "SQ_PSN / " + running + "PATH_MIG_STATE", "SQ_PSN / CUR_STATE|QKEY"}},
      {"RTS>RTS", while_running},
      {"RTS>SQD", Strings(3, "none / EN_SQD_ASYNC_NOTIFY")},
      {"SQD>RTS", while_running},
      {"SQD>SQD",
       {("none / ACCESS_FLAGS|PKEY_INDEX|PORT|AV|TIMEOUT|RETRY_CNT|RNR_RETRY|MAX_QP_RD_ATOMIC|"
         "ALT_PATH|MIN_RNR_TIMER|MAX_DEST_RD_ATOMIC|PATH_MIG_STATE"),
        "none / ACCESS_FLAGS|PKEY_INDEX|AV|ALT_PATH|PATH_MIG_STATE", "none / PKEY_INDEX|QKEY"}},
      {"SQE>RTS", {"none / none", "none / CUR_STATE|ACCESS_FLAGS", "none / CUR_STATE|QKEY"}},
  };
  for (uint32_t from = kernel::kReset; from <= kernel::kErr; ++from) {
    for (uint32_t to = kernel::kReset; to <= kernel::kErr; ++to) {
      const std::string step =
          name_of(Meaning::qp_state, from) + ">" + name_of(Meaning::qp_state, to);
      const Strings ordinary(
          3, to == kernel::kReset || to == kernel::kErr ? "none / none" : "forbidden");
      const Strings rules{rule_text(kernel::kRc, from, to), rule_text(kernel::kUc, from, to),
                          rule_text(kernel::kUd, from, to)};
      EXPECT_EQ(rules, special.contains(step) ? special.at(step) : ordinary) << step;
    }
  }
  EXPECT_FALSE(transition_rule(kernel::kGsi, kernel::kReset, kernel::kInit));
  EXPECT_FALSE(transition_rule(kernel::kUd + 1, kernel::kReset, kernel::kInit));
}

TEST(AnalyzersRejects, ReasonsOfBothConnectionManagers) {
  const std::map<int, std::string> reasons{
      {0, "unknown"},
      {1, "no QP"},
      {8, "nobody listens on that port"},
      {26, "invalid MTU"},
      {28, "refused by the consumer"},
      {35, "vendor option not supported"},
      {36, "unknown"},
      {-110, "the peer did not answer"},
      {-22, "EINVAL"},
  };
  for (const auto& [status, text] : reasons) EXPECT_EQ(reject_reason_text(status), text);
  EXPECT_EQ(nvme_status_text(0x4182), "16770 (0x4182, invalid connect parameter)");
}

TEST(AnalyzersRejects, PrivateDataIsReadOnlyForItsOwner) {
  const auto decode = [](std::string_view owner, const std::vector<uint8_t>& data) {
    const auto reject = decode_reject_data(owner, data);
    return reject ? fmt::format("{} {:#x} {}", reject->protocol, reject->status, reject->text) : "";
  };
  EXPECT_EQ(decode("nvme_rdma", {0, 0, 6, 0}), "nvme 0x6 no resources");
  EXPECT_EQ(decode("nvme_rdma", {0, 0, 0, 0}), "");
  EXPECT_EQ(decode("nvme_rdma", {0, 0, 6}), "");
  EXPECT_EQ(decode("ib_iser", {0, 0, 6, 0}), "");
  EXPECT_EQ(decode("ib_srp", {0xc2, 0, 0, 0, 0, 1, 0, 1}), "srp 0x10001 insufficient resources");
  EXPECT_EQ(decode("ib_srp", {0xc0, 0, 0, 0, 0, 1, 0, 1}), "");
}

Story logged(const Strings& lines, uint8_t facility = 0) {
  Story story;
  for (const std::string& line : lines) story.log(line, facility);
  return story;
}

TEST(AnalyzersOops, EachWordingIsRecognized) {
  for (const char* line : {
           "WARNING: CPU: 1 PID: 7 at drivers/a.c:10 f+0x1/0x2 [m]",
           "WARNING: drivers/a.c:10 at f+0x1/0x2 [m], CPU#1: kworker/1:0/7",
           "WARNING: possible circular locking dependency detected",
           "BUG: KASAN: slab-use-after-free in f+0x1/0x2",
           "BUG kmalloc-64 (Not tainted): Poison overwritten",
           "watchdog: BUG: soft lockup - CPU#0 stuck for 22s! [a:1]",
           "kernel BUG at mm/slub.c:1!",
           "Oops: general protection fault, probably for non-canonical address 0x1",
           "general protection fault: 0000 [#1] SMP",
           "Unable to handle kernel paging request at virtual address 1",
           "Internal error: Oops: 0000000096000004 [#1] SMP",
           "UBSAN: shift-out-of-bounds in a.c:1:2",
           "Kernel panic - not syncing: Fatal exception",
           "INFO: trying to register non-static key.",
       }) {
    EXPECT_EQ(verdict(logged({line}), "kernel-oops"), "found") << line;
  }
  EXPECT_EQ(verdict(logged({"DEBUG: x", "nvme nvme0: no BUG: here"}), "kernel-oops"), "clean");
  EXPECT_EQ(verdict(logged({"BUG: written by a process"}, 1), "kernel-oops"), "clean");
}

TEST(AnalyzersOops, OneReportIsOneFindingWithItsTestAndOpenCalls) {
  Story story = logged({"run blktests nvme/008 at 2025-01-01 00:00:00"}, 1);
  story.enter(Hook::drain_qp);
  for (const char* line : {"BUG: kernel NULL pointer dereference", "Oops: 0000 [#1]",
                           "Call Trace:", " ? guess+0x1/0x2", " f+0x1/0x2", "---[ end trace 0 ]---",
                           "Kernel panic - not syncing: Fatal exception"}) {
    story.log(line);
  }
  const Finding finding = only_finding(story, "kernel-oops");
  EXPECT_EQ(finding.tests, Strings{"nvme/008"});
  EXPECT_EQ(facts(finding, "open_calls"), R"([{"function":"drain_qp","tid":100}])");
  EXPECT_EQ(finding.evidence.size(), 4U);
  EXPECT_EQ(analyze(logged({"BUG: one", "Call Trace:", "BUG: two"})).findings.size(), 2U);
}

// A thread's name may hold slashes itself.
TEST(AnalyzersOops, AWarningNamesItsThreadInBothWordings) {
  for (const char* line :
       {"WARNING: CPU: 1 PID: 7 at a.c:10 f+0x1/0x2", "WARNING: a.c:10 at f+0x1/0x2, CPU#1: fio/7",
        "WARNING: a.c:10 at f+0x1/0x2, CPU#1: kworker/u8:2/7"}) {
    Message message{.text = line};
    recognize(message);
    EXPECT_EQ(message.value("thread"), "7") << line;
  }
}

}  // namespace
}  // namespace rdmatrace::test
