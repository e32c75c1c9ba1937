// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include <map>

#include "rdma/reject_reasons.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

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
}

}  // namespace
}  // namespace rdmatrace::test
