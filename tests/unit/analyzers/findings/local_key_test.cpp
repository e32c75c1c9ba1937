// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// rxe's keys are read after the completion, and the program may clean up in between.
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

// A receive into a buffer whose MR has 100 bytes and no remote rights, so an rkey of 0.
class AnalyzersLocalKey : public testing::Test {
 protected:
  static constexpr Address kReceiver = 0x100;
  static constexpr Address kRegion = 0x200;
  static constexpr uint32_t kLkey = 0xc11;
  static constexpr uint64_t kStart = 0x5000;

  AnalyzersLocalKey() {
    story_.qp(kReceiver, 17, {.owner = "verbs", .pid = 5});
    story_.bring_up(kReceiver, 18);
    Builder<event::Mr> mr;
    mr->mr = kRegion;
    mr->device = Story::kDevice;
    mr->pid = 5;
    mr->iova = kStart;
    mr->length = 100;
    mr->lkey = kLkey;
    story_.add(std::move(mr));
  }

  void deregister() {
    Builder<event::Gone> gone;
    gone->object = kRegion;
    gone->device = Story::kDevice;
    gone->kind = RT_OBJECT_MR;
    story_.add(std::move(gone));
  }

  void complete() {
    story_.completion(kReceiver, kernel::kLocalQpOperation, {.side = RT_SIDE_RECV});
  }

  void read_key(uint32_t length) {
    Builder<event::LocalKey> key;
    key->qp = kReceiver;
    key->iova = kStart;
    key->length = length;
    key->key = kLkey;
    key->written = 1;
    story_.add_from(Hook::rxe_qp_error, std::move(key), true);
  }

  std::string reason() const {
    const Finding finding = only_finding(story_, "completion-error");
    return finding.facts.contains("reason") ? finding.facts["reason"].text() : "none";
  }

  Story story_ = on_rxe();
};

TEST_F(AnalyzersLocalKey, AnMrThatWentBeforeTheFailureIsItsCause) {
  deregister();
  complete();
  read_key(256);
  EXPECT_EQ(reason(), "deregistered");
}

TEST_F(AnalyzersLocalKey, AnMrThatWentAfterTheFailureIsJudgedAsItWas) {
  complete();
  deregister();
  read_key(256);
  EXPECT_EQ(reason(), "bounds");
}

TEST_F(AnalyzersLocalKey, ABufferThatWasInOrderIsNotBlamed) {
  complete();
  deregister();
  read_key(64);
  EXPECT_EQ(reason(), "none");
}

TEST_F(AnalyzersLocalKey, LightBlamesARecentDeregistrationOnlyIfNothingElseIsWrong) {
  story_.make_light();
  deregister();
  const Story start = story_;
  for (const auto& [length, pause, expected] :
       {std::tuple{256, 1ms, "bounds"}, {64, 1ms, "deregistered"}, {256, 500ms, "deregistered"}}) {
    story_ = start;
    story_.wait(pause);
    read_key(length);
    complete();
    EXPECT_EQ(reason(), expected) << length << " bytes after " << pause.count() << " ms";
  }
}

}  // namespace
}  // namespace rdmatrace::test
