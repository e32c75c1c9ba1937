// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include <map>
#include <random>

#include "analyzers/analysis.h"
#include "base/files.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/traces.h"

namespace rdmatrace::test {
namespace {

// The counts that findings quote are those of the objects, and no live object is on a dead device.
bool is_sound(const Model& model) {
  std::map<const Device*, uint64_t> mrs;
  std::map<const Qp*, uint64_t> pooled;
  for (const auto& [address, mr] : model.objects.mrs()) {
    if (mr->died || mr->address != address) return false;
    ++mrs[mr->device.get()];
    ++pooled[mr->pool_qp.get()];
  }
  for (const auto& [address, qp] : model.objects.qps()) {
    if (qp->died || !qp->life || qp->pool_mrs != pooled[qp.get()]) return false;
  }
  for (const auto& [device, count] : mrs) {
    uint64_t owned = 0;
    for (const auto& [owner, held] : device->mrs_by_owner) owned += held;
    if (device->mrs != count || owned != count) return false;
  }
  for (const auto& [thread, calls] : model.feed.threads()) {
    const Call* parent = nullptr;
    for (const Call& call : calls) {
      if (std::exchange(parent, &call) != call.parent || call.begin > model.feed.now())
        return false;
    }
  }
  return model.objects.live_counts().mrs == model.objects.mrs().size() && model.span() >= 0s;
}

TEST(TracesOrder, AnyOrderOfRealEventsLeavesTheModelSound) {
  const Events recorded = read_trace(read_file(SOURCE_DIR "/tests/formats/1.bin").value());
  for (const size_t reach : {2, 10, 100, 1000, 1000000}) {
    Events events = recorded;
    std::mt19937_64 random(reach);
    for (size_t i = 1; i < events.size(); ++i) {
      std::swap(events[i], events[i - random() % std::min(i + 1, reach)]);
    }
    Analysis analysis({});
    Model& model = analysis.add_trace("shuffled").model();
    size_t most_mrs = 0;
    for (size_t i = 0; i < events.size(); ++i) {
      model.push(events[i].view());
      most_mrs = std::max(most_mrs, model.objects.mrs().size());
      ASSERT_TRUE(i % 16 != 0 || is_sound(model)) << "reach " << reach << ", event " << i;
    }
    EXPECT_GT(most_mrs, 20U);
    EXPECT_EQ(analysis.report().traces.at(0).events, events.size());
  }
}

}  // namespace
}  // namespace rdmatrace::test
