// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <random>

#include "analyzers/model/range_index.h"
#include "tests/unit/support/expect.h"

namespace rdmatrace::test {
namespace {

TEST(RangeIndex, AgreesWithALookAtEveryMr) {
  std::mt19937_64 random(7);
  const auto device = std::make_shared<Device>();
  const auto size = [&] {
    return random() % 50 == 0 ? random() : random() % (uint64_t{1} << random() % 12);
  };
  std::vector<MrPtr> mrs;
  RangeIndex index;
  for (int64_t step = 0; step < 2000; ++step) {
    const MrPtr& made = mrs.emplace_back(std::make_shared<Mr>());
    made->device = device;
    made->born = Time(step);
    made->pd = random() % 3;
    made->iova = random() % 64 * 64;
    made->length = size();
    index.add(made);
    if (random() % 3 == 0) {
      std::swap(mrs[random() % mrs.size()], mrs.back());
      index.remove(mrs.back());
      mrs.pop_back();
    }

    const Address pd = random() % 4;
    const uint64_t iova = random() % 8192;
    const uint64_t length = size();
    MrPtr best;
    for (const MrPtr& mr : mrs) {
      const bool covers =
          iova >= mr->iova && length <= mr->length && iova - mr->iova <= mr->length - length;
      if (covers &&
          (!best || std::pair(mr->pd == pd, mr->born) > std::pair(best->pd == pd, best->born)))
        best = mr;
    }
    ASSERT_EQ(index.covering(*device, pd, iova, length), best) << step;
  }
}

}  // namespace

}  // namespace rdmatrace::test
