// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <array>
#include <cerrno>

#include "base/text.h"
#include "tests/unit/support/expect.h"
#include "traces/events/names.h"

namespace rdmatrace::test {
namespace {

// The table has Linux's generic numbers, which x86 and arm use.
TEST(TracesNames, ErrnosAreThoseOfTheCLibrary) {
  for (int error = 1; error <= EKEYREJECTED; ++error) {
    const char* name = strerrorname_np(error);
    EXPECT_EQ(errno_name(-error), name == nullptr ? std::to_string(-error) : name);
  }
  EXPECT_EQ(errno_name(0), "0");
  EXPECT_EQ(errno_name(ENOMEM), "12");
  EXPECT_EQ(errno_name(INT64_MIN), "-9223372036854775808");
}

TEST(TracesNames, UnknownValuesAndBitsAreShownAsNumbers) {
  EXPECT_EQ(name_of(Meaning::qp_mask, 0), "none");
  EXPECT_EQ(name_of(Meaning::qp_mask, 1 | 1 << 20 | 1 << 21 | 1 << 25),
            "STATE|DEST_QPN|0x200000|RATE_LIMIT");
  EXPECT_EQ(name_of(Meaning::access, 6), "REMOTE_WRITE|REMOTE_READ");
  EXPECT_EQ(name_of(Meaning::qp_state, 6), "ERR");
  EXPECT_EQ(name_of(Meaning::qp_state, 7), "7");
  EXPECT_EQ(name_of(Meaning::wr_opcode, 32), "REG_MR");
  EXPECT_EQ(name_of(Meaning::wc_status, 13), "RNR_RETRY_EXC_ERR");
  EXPECT_EQ(name_of(Meaning::loss_cause, RT_LOSS_DAMAGED), "damaged-file");
  EXPECT_EQ(name_of(Meaning::occasion, RT_AT_DESTROY), "destroy");
  EXPECT_EQ(name_of(Meaning::hook, index_of(Hook::drain_qp)), "drain_qp");
  EXPECT_EQ(name_of(Meaning::hook, 9000), "9000");
}

TEST(TracesNames, AddressesAndText) {
  using Ip = std::array<uint8_t, 16>;
  EXPECT_EQ(ip_text(Ip{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 192, 0, 2, 1}), "192.0.2.1");
  EXPECT_EQ(ip_text(Ip{0xfe, 0x80, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}), "fe80::1");
  EXPECT_EQ(printable("a ~\033[\n\x7f\xff"), R"(a ~\x1b[\x0a\x7f\xff)");
}

}  // namespace
}  // namespace rdmatrace::test
