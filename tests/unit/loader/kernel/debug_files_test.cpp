// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/debug_files.h"

#include "base/strings.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

class DebugFilesTest : public testing::Test {
 protected:
  DebugFilesTest() { folder_.write("drivers/stand-in.ko.debug", *read_file(STAND_IN_MODULE)); }

  Folder folder_;
  DebugFiles files_{folder_.path(), ""};
  // Its first instruction reads through the first argument: RDI on amd64, x0 on arm64.
  SourceQuery query_{"stand_in", "stand_in_reader", 0, 16, false, 12, {0, 5}, "0123456789abcdef"};
};

TEST_F(DebugFilesTest, AFrameGetsItsInlinedCallersAndTheMemberThatItReads) {
  const OwnedEvent answer = files_.answer(query_).value();
  const auto& source = *answer.view().as<event::Source>();
  EXPECT_EQ(
      text_of(source, source.places),
      "stand_in_tail kernel/stand_in_module.c:18\nstand_in_reader kernel/stand_in_module.c:21");
  EXPECT_EQ(text_of(source, source.member), "qp->queue.tail (struct stand_in_qp)");
  EXPECT_EQ(files_.take_refusals(), Strings());
}

TEST_F(DebugFilesTest, AnotherBuildIdIsRefused) {
  query_.build_id = "ff";
  EXPECT_FALSE(files_.answer(query_));
  EXPECT_TRUE(contains(files_.take_refusals().at(0), "its build id is not"));
}

TEST_F(DebugFilesTest, WithoutABuildIdTheSizeOfTheFunctionMustFit) {
  query_.build_id = "";
  EXPECT_TRUE(files_.answer(query_));
  query_.size = 1;
  EXPECT_FALSE(files_.answer(query_));
  EXPECT_TRUE(contains(files_.take_refusals().at(0), "of another build"));
}

TEST_F(DebugFilesTest, AFileThatIsNoElfOrIsMissingIsNamed) {
  folder_.write("other.ko", "text");
  EXPECT_FALSE(files_.answer({"other", "f", 1, 2}));
  EXPECT_TRUE(contains(files_.take_refusals().at(0), "has no debug information"));
  EXPECT_TRUE(contains(error_of([&] { const DebugFiles none(folder_.path() / "none", ""); }),
                       "no such file"));
}

}  // namespace
}  // namespace rdmatrace::test
