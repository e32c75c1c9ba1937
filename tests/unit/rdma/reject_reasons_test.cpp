// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>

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

}  // namespace
}  // namespace rdmatrace::test
