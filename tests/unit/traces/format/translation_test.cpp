// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/expect.h"
#include "tests/unit/support/trace_files.h"
#include "tests/unit/support/traces.h"
#include "traces/events/event.h"

namespace rdmatrace::test {
namespace {

TEST(TracesCompatibility, ReadsBothByteOrders) {
  for (const bool big_endian : {false, true}) {
    ForeignFile file(big_endian);
    file.declare(RT_EVENT_module, 104,
                 "name:char64:32:word change:u32:96:x build_id:text:100:word");
    file.declare(RT_EVENT_result, 48, "object:u64:32:address result:s32:40:error");
    file.add(RT_EVENT_module, std::string("siw").append(61, '\0') + file.number(2, 4) +
                                  file.number(104, 2) + file.number(4, 2) + "beef");
    file.add(RT_EVENT_result, file.number(0x0102030405060708, 8) + file.number(-12, 4), 9);
    const Events events = file.read();
    ASSERT_EQ(outline(events), "module result");
    const event::Module& module = *events[0].view().as<event::Module>();
    EXPECT_EQ(text_of(module.name), "siw");
    EXPECT_EQ(module.change, 2U);
    EXPECT_EQ(text_of(module, module.build_id), "beef");
    Builder<event::Result> result;
    result.header() = {400, RT_EVENT_result, sizeof(event::Result), 9, RT_ENTRY, 11, 12, 13, 14};
    result->object = 0x0102030405060708;
    result->result = -12;
    EXPECT_EQ(bytes_of(events)[1], bytes_of({result})[0]);
  }
}

TEST(TracesCompatibility, AppendedFieldsAreIgnored) {
  ForeignFile file;
  file.declare(RT_EVENT_symbol, 56,
               "id:u32:32:number name:text:36:word module:text:40:word new:u64:48:novel");
  file.add(RT_EVENT_symbol, file.number(5, 4) + file.number(56, 2) + file.number(4, 2) +
                                file.number(0, 8) + file.number(-1, 8) + "name");
  const Events events = file.read();
  const event::Symbol& symbol = *all_of_type<event::Symbol>(events).at(0);
  EXPECT_EQ(symbol.id, 5U);
  EXPECT_EQ(text_of(symbol, symbol.name), "name");
}

TEST(TracesCompatibility, AFieldThatIsMissingRetypedOrOutOfBoundsIsZero) {
  for (const char* second : {"", " result:u16:32:error", " result:s32:38:error", " result:s32"}) {
    ForeignFile file;
    file.declare(RT_EVENT_result, 40, std::string("object:u64:32:address") + second);
    file.add(RT_EVENT_result, file.number(-1, 8));
    const Events events = file.read();
    const event::Result& result = *all_of_type<event::Result>(events).at(0);
    EXPECT_EQ(result.object, UINT64_MAX) << second;
    EXPECT_EQ(result.result, 0) << second;
  }
}

TEST(TracesCompatibility, UnknownEventsAreSkippedAndUnknownHooksAreNone) {
  ForeignFile file;
  file.declare(9000, 40, "new:u64:32:number");
  file.declare(RT_EVENT_tick, 32, "");
  file.add(9000, file.number(1, 8));
  file.add(RT_EVENT_tick, "", 9000);
  const Events events = file.read();
  ASSERT_EQ(outline(events), "400-400");
  EXPECT_EQ(events[0].view().hook(), Hook::none);
}

}  // namespace
}  // namespace rdmatrace::test
