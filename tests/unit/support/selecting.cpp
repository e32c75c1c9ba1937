// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/selecting.h"

namespace rdmatrace::test {

Events cut_out(const std::string& path, const Selection& selection) {
  Input input = open_inputs({path}, true).at(0);
  Events part;
  read_selection(input, selection, [&](Event event) { part.emplace_back(event); });
  return read_trace(write_trace(part));
}

}  // namespace rdmatrace::test
