// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/conclusion.h"

namespace rdmatrace {

// What kmemleak reports, by the place that allocated it.
class MemoryLeaks {
 public:
  explicit MemoryLeaks(Model& model);
  void conclude(Conclusion& conclusion) const;

 private:
  struct Leaked {
    SeenSplatPtr first;
    uint64_t objects = 0;
    uint64_t bytes = 0;
    uint64_t size = 0;  // 0 if they differ
  };
  using ByPlace = std::map<std::string, Leaked>;

  static void count(ByPlace& all, const SeenSplatPtr& seen);
  static void explain(Conclusion& conclusion, const std::string& place, const Leaked& leaked);

  ByPlace leaks_;
  SeenSplatPtr last_;  // its stack may not be complete yet
  bool announced_ = false;
};

}  // namespace rdmatrace
