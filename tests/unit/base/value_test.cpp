// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/json.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(Values, KeepTheirOrderAndTheirTypesAsJson) {
  Value facts{{"b", -1}, {"a", "text"}, {"list", {1, 2}}, {"none", Value()}};
  facts["inner"]["x"] = 0.5;
  facts.update({{"a", true}});
  facts.erase("none");
  EXPECT_EQ(Json(facts).dump(), R"({"b":-1,"a":true,"list":[1,2],"inner":{"x":0.5}})");
}

TEST(Values, EqualNumbersAreEqualWhateverTheirType) {
  EXPECT_TRUE(Value(41U) == 41);
  EXPECT_TRUE(Value(int64_t{41}) == Value(uint64_t{41}));
  EXPECT_FALSE(Value(-1) == Value(UINT64_MAX));
}

}  // namespace

}  // namespace rdmatrace::test
