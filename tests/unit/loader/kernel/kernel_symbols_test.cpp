// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/kernel_symbols.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

std::string chosen(unsigned options, const std::vector<std::string_view>& functions) {
  return choose_symbol({Hook::none, "", "", options, "new old"}, functions).value_or("none");
}

TEST(LoaderSymbols, TheFirstCandidateThatExistsIsChosen) {
  EXPECT_EQ(chosen(0, {"old", "new"}), "new");
  EXPECT_EQ(chosen(0, {"new_thing", "renew", "old"}), "old");
  EXPECT_EQ(chosen(0, {}), "none");
}

TEST(LoaderSymbols, ACloneWillDoOnlyIfItsArgumentsAreTheSameOrUnused) {
  EXPECT_EQ(chosen(0, {"new.isra.0", "new.part.0", "new.constprop.0"}), "none");
  EXPECT_EQ(chosen(0, {"new.llvm.123"}), "new.llvm.123");
  EXPECT_EQ(chosen(RT_ANY_CLONE, {"new.isra.0"}), "new.isra.0");
  EXPECT_EQ(chosen(RT_ANY_CLONE, {"new.part.0", "new"}), "new");
  EXPECT_EQ(chosen(RT_ANY_CLONE, {"new.cold", "new.isra.0.cold"}), "none");
}

TEST(LoaderSymbols, KallsymsGivesEachModuleItsFunctions) {
  const KernelSymbols symbols(
      "ffffffff81000000 T do_init_module\n"
      "ffffffff81000100 D some_data\n"
      "ffffffffc0000000 t __pfx_rxe_cq_post\t[rdma_rxe]\n"
      "ffffffffc0000010 t $x\t[rdma_rxe]\n"
      "ffffffffc0000010 t rxe_cq_post\t[rdma_rxe]\n"
      "nonsense\n"
      "ffffffffc0100000 T ib_drain_qp\t[ib_core]");
  using Names = std::vector<std::string_view>;
  EXPECT_EQ(symbols.functions_of("vmlinux"), Names{"do_init_module"});
  EXPECT_EQ(symbols.functions_of("rdma_rxe"), Names{"rxe_cq_post"});
  EXPECT_EQ(symbols.functions_of("ib_core"), Names{"ib_drain_qp"});
  EXPECT_EQ(symbols.functions_of("siw"), Names{});
  EXPECT_TRUE(symbols.function_at(0xffffffffc0000010) ==
              KernelFunction({"rdma_rxe", "rxe_cq_post"}));
  EXPECT_FALSE(symbols.function_at(0xffffffff81000100));
}

}  // namespace
}  // namespace rdmatrace::test
