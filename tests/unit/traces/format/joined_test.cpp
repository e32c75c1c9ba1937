// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/format/joined.h"

#include <sstream>

#include "tests/unit/support/expect.h"
#include "traces/format/chunk.h"

namespace rdmatrace::test {
namespace {

TEST(TracesJoined, AHeaderIsFoundAcrossTheEndOfABlock) {
  for (size_t size = 65536 - 20; size < 65536 + 4; ++size) {
    std::string first = file_header() + std::string(kTraceMagic);
    first.resize(size, kTraceMagic[0]);
    const Strings parts{first, file_header(), file_header() + "\x89RD"};
    JoinedTraces traces(std::make_shared<std::istringstream>(parts[0] + parts[1] + parts[2]));
    Strings found;
    do {
      found.emplace_back(std::istreambuf_iterator<char>(traces), std::istreambuf_iterator<char>());
    } while (traces.next_trace());
    EXPECT_TRUE(found == parts) << size;
  }
}

}  // namespace
}  // namespace rdmatrace::test
