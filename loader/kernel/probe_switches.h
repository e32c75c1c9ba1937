// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "base/files.h"

namespace rdmatrace {

// The two switches that silence kprobes without an error: their own in debugfs, and ftrace's.
// The first holds whether debugfs is mounted or not, so it is mounted privately if need be.
class ProbeSwitches {
 public:
  // `root` is for tests.
  explicit ProbeSwitches(const Path& root = "/");

  // The command that switches them on again; empty unless one is seen to be off.
  std::string remedy() const;
  // Why the kprobes' own switch cannot be seen, as an errno; 0 if it can, or if there is none.
  int hidden_by() const { return hidden_by_; }

  // Notices from now on when either is written, so that a short time off is not missed.
  void watch();
  // Whether one may have been off at any time since the last call, or since watch().
  bool may_have_been_off();

 private:
  Fd debugfs_;
  Path ftrace_;
  Path kprobes_;
  int hidden_by_ = 0;
  Fd ftrace_pin_;
  Fd writes_;
  bool was_off_ = false;
};

}  // namespace rdmatrace
