// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "protocols/nvme/nvme.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(NvmeCodes, StatusesKeepTheirFlags) {
  EXPECT_EQ(nvme::status_text(0x4182), "NVMe status 16770 (0x4182, invalid connect parameter)");
}

TEST(NvmeCodes, ARejectHasAStatusOnlyIfItIsWhole) {
  const auto read = [](const std::vector<uint8_t>& data) { return nvme::read_reject(data); };
  EXPECT_EQ(read({0, 0, 6, 0}), 6U);
  EXPECT_EQ(read({0, 0, 0, 0}), std::nullopt);
  EXPECT_EQ(read({0, 0, 6}), std::nullopt);
  EXPECT_EQ(nvme::explain_reject(6).text, "no resources");
}

}  // namespace

}  // namespace rdmatrace::test
