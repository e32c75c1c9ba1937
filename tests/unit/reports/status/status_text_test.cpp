// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "reports/status/status_text.h"
#include "base/json.h"
#include "base/strings.h"
#include "reports/status/status_json.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/text.h"

namespace rdmatrace::test {
namespace {

Status status_of_busy_host() {
  Story story = on_mlx5();
  const NvmeHost host = story.nvme_host(0, 40);
  story.qp(0x77, 9, {.owner = kHostile.substr(0, 30), .pid = 12});
  story.end_round();
  story.requests(host.qps[7], RT_STAGE_COMMAND, 600'000, 35us);
  story.requests(host.qps[30], RT_STAGE_COMMAND, 1, 70s);
  story.end_round();
  story.enter(Hook::drain_qp, host.qps[3]);
  Model model;
  for (const OwnedEvent& event : story.events()) model.push(event.view());
  return status_of(model, {});
}

// The session's line comes behind the head, the device and two lines of headings.
std::string first_queue(const Status& status, StatusView view) {
  return status_lines(status, view).at(5);
}

TEST(StatusText, FitsItsScreenWhateverTheNames) {
  const Status status = status_of_busy_host();
  for (const auto& [width, height] : {std::pair<size_t, size_t>(80, 23), {30, 5}, {1, 1}}) {
    StatusView view{.width = width, .height = height, .first_row = 1000};
    const Strings lines = status_lines(status, view);
    EXPECT_EQ(lines.size(), height);
    for (const std::string& line : lines) EXPECT_LE(line.size(), width);
  }
  EXPECT_EQ(first_unprintable_line(status_text(status)), "");
  EXPECT_TRUE(contains(status_text(status), "drain_qp (tid 100)"));
  EXPECT_EQ(Json::parse(status_json(status)).at("sessions").size(), 2);
}

TEST(StatusText, SortsAndFilters) {
  const Status status = status_of_busy_host();
  using Order = StatusView::Order;
  const std::string busiest = first_queue(status, {Order::requests});
  EXPECT_EQ(split(busiest, " "), split("queue 7 RTS 1.2M 4.9G 0 - 35us 35us 35us - - -", " "));
  EXPECT_TRUE(first_queue(status, {Order::latency}).starts_with("  queue 30 "));
  EXPECT_TRUE(first_queue(status, {Order::name, "queue 4"}).starts_with("  queue 4 "));
}

TEST(StatusText, AProcessOnAnAdapterHasNoRateRatherThanZero) {
  const Status status = status_of_busy_host();
  EXPECT_EQ(status.sessions.at(0).queues.at(0).requests_per_second, std::nullopt);
  EXPECT_EQ(status.sessions.at(1).queues.at(0).requests_per_second, 0.0);
}

}  // namespace
}  // namespace rdmatrace::test
