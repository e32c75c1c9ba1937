// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/module_trust.h"
#include "loader/kernel/modules.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(LoaderModules, ARebuiltModuleLosesTheTrustOfOldPrograms) {
  ModuleTrust trust;
  const uint32_t old_build = trust.reserve_id();
  const uint32_t other_module = trust.reserve_id();
  EXPECT_EQ(trust.trusted(old_build), nullptr);
  EXPECT_EQ(trust.trusted(99), nullptr);
  trust.publish(old_build, {"rdma_rxe", "aa"});
  trust.publish(other_module, {"ib_core", "cc"});
  EXPECT_NE(trust.trusted(old_build), nullptr);

  trust.module_loaded("rdma_rxe", "bb");
  const uint32_t new_build = trust.reserve_id();
  trust.publish(new_build, {"rdma_rxe", "bb"});
  EXPECT_EQ(trust.trusted(old_build), nullptr);
  EXPECT_NE(trust.trusted(new_build), nullptr);
  EXPECT_NE(trust.trusted(other_module), nullptr);

  trust.module_loaded("rdma_rxe", "aa");
  EXPECT_NE(trust.trusted(old_build), nullptr);
  EXPECT_EQ(trust.trusted(new_build), nullptr);
}

}  // namespace
}  // namespace rdmatrace::test
