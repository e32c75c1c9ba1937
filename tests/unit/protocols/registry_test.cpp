// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/plugins.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(Protocols, EachHasWhatItsTablesCallFor) {
  std::set<std::string_view> modules;
  for (const Protocol* protocol : all_protocols()) {
    SCOPED_TRACE(protocol->name);
    for (const Consumer& consumer : protocol->consumers)
      EXPECT_TRUE(modules.insert(consumer.module).second);
    EXPECT_EQ(protocol->operations.empty(), protocol->describe_operation == nullptr);
    EXPECT_EQ(protocol->read_reject == nullptr, protocol->explain_reject == nullptr);
    for (const Step& step : protocol->steps) EXPECT_EQ(protocol_of_hook(step.hook), protocol);
  }
  EXPECT_EQ(protocol_of_module("ib_iser"), protocol_named("iser"));
  EXPECT_EQ(protocol_of_module("unheard_of"), nullptr);
}

}  // namespace

}  // namespace rdmatrace::test
