// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <linux/btf.h>

#include "base/files.h"
#include "base/strings.h"
#include "loader/kernel/kernel_types.h"
#include "loader/kernel/modules.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

// Writes BTF of structs that have one member each.
class TypeList {
 public:
  explicit TypeList(const TypeList* base = nullptr)
      : strings_(base == nullptr ? 1 : 0, '\0'),
        inherited_(base == nullptr ? 0 : base->strings_.size()) {}

  TypeList& add(const std::string& name, uint32_t size, const std::string& member = "",
                uint32_t member_type = 0) {
    const uint32_t members = member.empty() ? 0 : 1;
    words_.insert(words_.end(), {text(name), BTF_KIND_STRUCT << 24 | members, size});
    if (members != 0) words_.insert(words_.end(), {text(member), member_type, 0});
    return *this;
  }

  std::string bytes() const {
    const uint32_t length = words_.size() * sizeof(uint32_t);
    const btf_header header{BTF_MAGIC, BTF_VERSION, 0,      sizeof(btf_header),
                            0,         length,      length, static_cast<uint32_t>(strings_.size())};
    return std::string(reinterpret_cast<const char*>(&header), sizeof(header)) +
           std::string(reinterpret_cast<const char*>(words_.data()), length) + strings_;
  }

 private:
  uint32_t text(const std::string& name) {
    strings_ += name + '\0';
    return inherited_ + strings_.size() - name.size() - 1;
  }

  std::vector<uint32_t> words_;
  std::string strings_;
  size_t inherited_;
};

class LoaderTypes : public testing::Test {
 protected:
  LoaderTypes() {
    kernel_.add("unused", 1).add("lock", 4, "owner", 0).add("ib_qp", 8, "core_field", 2);
    root_.write("sys/kernel/btf/vmlinux", kernel_.bytes());
    module_.build_id = "aa";
  }

  std::string excerpt(KernelTypes& types) { return types.excerpt("ib_core", module_, {"ib_qp"}); }

  Folder root_;
  TypeList kernel_;
  ModuleBuild module_;
  const std::string own_ = TypeList().add("ib_qp", 16, "own", 2).add("lock", 4, "owner").bytes();
};

TEST_F(LoaderTypes, AnExcerptHasTheModulesOwnTypeWithWhatThatEmbeds) {
  KernelTypes types(root_.path(), "");
  EXPECT_FALSE(types.describes("ib_core", module_));
  EXPECT_EQ(excerpt(types),
            TypeList().add("ib_qp", 8, "core_field", 2).add("lock", 4, "owner").bytes());
  module_.btf = TypeList(&kernel_).add("ib_qp", 16, "own", 2).bytes();
  EXPECT_TRUE(types.describes("ib_core", module_));
  EXPECT_EQ(excerpt(types), own_);
}

TEST_F(LoaderTypes, AModuleBuiltOutOfTreeFindsItsBaseInTheKernelByName) {
  KernelTypes types(root_.path(), "");
  const TypeList base = TypeList().add("lock", 4);
  module_.btf_base = base.bytes();
  module_.btf = TypeList(&base).add("ib_qp", 16, "own", 1).bytes();
  EXPECT_EQ(excerpt(types), own_);
}

TEST_F(LoaderTypes, AVendorsCoreIsNotReadWithTheKernelsTypes) {
  KernelTypes types(root_.path(), "");
  module_.out_of_tree = true;
  EXPECT_EQ(excerpt(types), TypeList().bytes());
}

TEST_F(LoaderTypes, ARebuiltCoreSharesWithTheKernelWhatItsSplitBtfLacks) {
  KernelTypes types(root_.path(), "");
  const std::string kernels = excerpt(types);
  module_.out_of_tree = true;
  const TypeList distilled = TypeList().add("ib_qp", 8);
  for (const TypeList* base : {&std::as_const(kernel_), &distilled}) {
    module_.btf_base = base == &distilled ? distilled.bytes() : "";
    module_.btf = TypeList(base).add("ib_private", 4).bytes();
    EXPECT_EQ(excerpt(types), kernels);
    EXPECT_EQ(types.excerpt("rdma_cm", {}, {"ib_qp"}), kernels);
  }
}

TEST_F(LoaderTypes, OtherModulesGetTheTypesThatARebuiltCoreHasChanged) {
  KernelTypes types(root_.path(), "");
  module_.out_of_tree = true;
  module_.btf = TypeList(&kernel_).add("ib_qp", 16, "own", 2).bytes();
  EXPECT_EQ(excerpt(types), own_);
  EXPECT_EQ(types.excerpt("rdma_cm", {}, {"ib_qp"}), own_);
}

TEST_F(LoaderTypes, TypesThatStandAloneDoNotVouchForTheKernels) {
  root_.write("types/ib_core", TypeList().add("ib_private", 4).bytes());
  KernelTypes types(root_.path(), root_.path() / "types");
  module_.out_of_tree = true;
  EXPECT_EQ(excerpt(types), TypeList().bytes());
  EXPECT_EQ(types.excerpt("rdma_cm", {}, {"ib_private", "ib_qp"}),
            TypeList().add("ib_private", 4).bytes());
}

TEST_F(LoaderTypes, ExternalTypesServeOnlyTheBuildThatWasThereFirst) {
  const std::string file = root_.write("types/ib_core", own_);
  for (const Path& path : {Path(file), Path(file).parent_path()}) {
    KernelTypes types(root_.path(), path);
    module_.build_id = "aa";
    EXPECT_EQ(excerpt(types), own_);
    module_.build_id = "bb";
    EXPECT_FALSE(types.describes("ib_core", module_));
    EXPECT_NE(excerpt(types), own_);
  }
}

TEST_F(LoaderTypes, DamagedBtfIsRefused) {
  KernelTypes types(root_.path(), "");
  const std::string whole = TypeList(&kernel_).add("ib_qp", 16, "own", 2).bytes();
  for (const std::string& btf :
       {whole.substr(0, whole.size() - 1), TypeList(&kernel_).add("ib_qp", 1, "m", 99).bytes()}) {
    module_.btf = btf;
    EXPECT_TRUE(contains(error_of([&] { excerpt(types); }), "damaged"));
  }
  for (const Path& path : {Path(root_.write("notes", "no types")), root_.path() / "missing"}) {
    EXPECT_TRUE(contains(error_of([&] { const KernelTypes refused(root_.path(), path); }),
                         "no usable BTF in " + path.string()));
  }
}

}  // namespace
}  // namespace rdmatrace::test
