// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <sys/types.h>

#include <functional>
#include <span>
#include <string>

#include "base/files.h"

namespace rdmatrace {

using ValueSink =
    std::function<void(const std::string& scope, const std::string& key, const std::string& value)>;

// Reads values whose reading may sleep uninterruptibly, as a counter of a dead adapter does. A
// thread would delay the recorder's exit until then, and so keep its pipes open. This process holds
// no descriptor of the recorder's, and nobody has to wait for it.
class ReaderProcess {
 public:
  struct Patience {
    Duration silence;  // in which none of the readers gives a value
    Duration total;
  };

  enum class Rounds { one, many };

  // `read` runs in the new process, once for each collect(). Throws if there can be no process.
  explicit ReaderProcess(const std::function<void(const ValueSink&)>& read,
                         Rounds rounds = Rounds::one);
  ReaderProcess(const ReaderProcess&) = delete;
  ReaderProcess& operator=(const ReaderProcess&) = delete;
  ~ReaderProcess();

  // Lets them all read at once. One that is not done in time ends when its present read returns,
  // unless it has many rounds: the next call then waits for the rest.
  static void collect(std::span<ReaderProcess* const> readers, Patience patience,
                      const ValueSink& sink);

  pid_t pid() const { return pid_; }
  // Whether collect() got all of its values.
  bool finished() const { return finished_; }
  bool has_ended();

 private:
  void receive(const ValueSink& sink);

  Rounds rounds_;
  bool reading_ = false;
  pid_t pid_ = 0;
  Fd channel_;
  bool finished_ = false;
  bool ended_ = false;
};

}  // namespace rdmatrace
