// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <set>

#include "base/json.h"
#include "base/strings.h"
#include "rdma/constants.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/nonsense.h"
#include "tests/unit/support/reports.h"
#include "tests/unit/support/story.h"
#include "tests/unit/support/text.h"
#include "tests/unit/support/traces.h"
#include "traces/events/event.h"
#include "traces/events/schema.h"

namespace rdmatrace::test {
namespace {

TEST(ReportsDump, EveryEventIsOnePlainLineWhateverItHolds) {
  for (const uint64_t number : {uint64_t{0}, UINT64_MAX}) {
    Events events;
    for (const EventSchema& schema : all_schemas()) {
      events.push_back(filled_event(schema, kHostile, [&](const Field&) { return number; }));
      events.back().header().function = number;
      events.back().header().flags = number;
    }
    for (const bool json : {false, true}) {
      const std::string text = dump(events, json, kHostile);
      EXPECT_EQ(first_unprintable_line(text), "");
      EXPECT_EQ(split(text, "\n").size(), events.size());
    }
    const std::string lines = dump(events, true, kHostile);
    for (const std::string_view line : split(lines, "\n")) EXPECT_TRUE(Json::accept(line)) << line;
  }
}

// A reader of JSON keeps only one of two values with the same key.
TEST(ReportsDump, NoFieldHasTheNameOfACommonKey) {
  const std::set<std::string_view> common{"time_ns", "event",     "type",       "tid",
                                          "cpu",     "phase",     "call",       "function",
                                          "file",    "interrupt", "late_event", "existing"};
  for (const EventSchema& schema : all_schemas().subspan(1)) {
    for (const Field& field : schema.fields) {
      EXPECT_FALSE(common.contains(field.name)) << schema.name << "." << field.name;
    }
  }
}

TEST(ReportsDump, CallsHaveTheirFunctionsNameAndValuesTheKernels) {
  Story story;
  Builder<event::ModifyQp> modify;
  modify->qp = 0xffff888000001000;
  modify->mask = kernel::kAttrState;
  modify->state = kernel::kErr;
  modify->dest_qp_num = 99;
  story.enter(Hook::modify_qp, modify);
  story.leave(kernel::kEinval);
  const std::string text = dump(story.events(), false);
  EXPECT_TRUE(contains(text, "> modify_qp call=1 qp=0xffff888000001000 mask=STATE state=ERR\n"));
  EXPECT_TRUE(text.ends_with("< modify_qp call=1 object=0x0 result=EINVAL\n"));
  const std::string json = dump(story.events(), true);
  const Json last = Json::parse(split(json, "\n").back());
  EXPECT_EQ(last.at("time_ns").get<int64_t>(), story.events().back().view().time().count());
  EXPECT_EQ(last.at("event").get<std::string>(), "modify_qp");
}

}  // namespace
}  // namespace rdmatrace::test
