// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/strings.h"
#include "tests/unit/support/analysis.h"
#include "tests/unit/support/expect.h"
#include "tests/unit/support/story.h"
#include "traces/events/event.h"

namespace rdmatrace::test {
namespace {

Story page_set(rt_page_storage storage, Address address, uint32_t system_page = 16384) {
  Story story = on_rxe(system_page);
  story.mr(0x1000);
  Builder<event::SetPage> page;
  page->mr = 0x1000;
  page->address = address;
  page->page_size = 4096;
  page->storage = storage;
  story.add(page);
  return story;
}

TEST(AnalyzersPages, OnlyAPageListLosesTheOffset) {
  const char* kind = "lost-page-offset";
  EXPECT_EQ(facts(only_finding(page_set(RT_STORAGE_PAGE_LIST, 0x43000), kind),
                  "address_given address_used distance owner"),
            R"("0x43000" "0x40000" 12288 "nvme_rdma")");
  EXPECT_EQ(verdict(page_set(RT_STORAGE_PAGE_LIST, 0x44000), kind), "clean");
  EXPECT_EQ(verdict(page_set(RT_STORAGE_PAGE_LIST, 0x43000, 4096), kind), "clean");
  EXPECT_EQ(verdict(page_set(RT_STORAGE_MAP, 0x43000), kind), "clean");
  EXPECT_EQ(verdict(page_set(RT_STORAGE_PAGE_INFO, 0x43000), kind), "clean");
  EXPECT_TRUE(contains(verdict(page_set(RT_STORAGE_UNKNOWN, 0x43000), kind), "we do not know"));
}

}  // namespace
}  // namespace rdmatrace::test
