// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <fmt/format.h>

#include <filesystem>

#include "loader/sources/blktests.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/folder.h"

namespace rdmatrace::test {
namespace {

class Results : public testing::Test {
 protected:
  Folder folder_;
  Strings told_;
  TestResults results_{
      folder_.path() / "proc", [this](const OwnedEvent& event) {
        const auto& e = *event.view().as<event::TestResult>();
        told_.push_back(fmt::format("{} {} {} {}", e.sequence, text_of(e, e.variant),
                                    text_of(e, e.status), text_of(e, e.reason)));
      }};
};

TEST_F(Results, AreFoundByTheTestsOutputAndToldFromOldOnesByTheirDate) {
  folder_.link("proc/12/fd/1", folder_.path() / "out/device/nvme/008.out");
  folder_.write("out/device/nvme/008", "date\tyesterday\nstatus\tpass\n");
  results_.expect("nvme/008", "noon", 7);
  results_.look();
  folder_.write("out/device/nvme/008", "date\tnoon\nstatus\tfail\n");
  results_.look();
  EXPECT_EQ(told_, Strings{"7 device  "});
  folder_.write("out/device/nvme/008", "date\tnoon\nstatus\tfail\nreason\tdmesg\n");

  // The next variant starts in the same second, and is over before anybody has looked.
  results_.expect("nvme/008", "noon", 8);
  std::filesystem::remove_all(folder_.path() / "proc/12");
  folder_.write("out/file/nvme/008", "status\tpass\ndate\tnoon\n");
  results_.look();
  EXPECT_EQ(told_, (Strings{"7 device  ", "7 device fail dmesg", "8 file pass "}));
}

}  // namespace
}  // namespace rdmatrace::test
