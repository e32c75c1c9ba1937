// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <set>
#include <string>

namespace rdmatrace {

// The findings of an earlier report, by the test that had them.
class Baseline {
 public:
  // Takes what `analyze --json` printed; throws if it is anything else.
  Baseline(std::string_view json, const std::string& name);

  // `test` is empty outside any test. An unknown variant matches every variant.
  bool knows(const std::string& kind, const std::string& signature, const std::string& test,
             const std::string& variant) const;

 private:
  std::map<std::tuple<std::string, std::string, std::string>, std::set<std::string>> variants_;
};

}  // namespace rdmatrace
