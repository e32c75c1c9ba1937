// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// rxe kept the page of a mapping but dropped the offset within it.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "drivers/rxe/rxe.h"

namespace rdmatrace {
namespace {

class LostPageOffset : public Check {
 public:
  explicit LostPageOffset(Model& model) {
    model.feed.on<event::SetPage>([this, &model](const event::SetPage& page) {
      const uint32_t system_page = model.recording.machine().page_size;
      if (page.page_size >= system_page || page.address % system_page == 0) return;
      // The arguments are the same on a fixed kernel; only rxe's types tell the two apart.
      unknown_storage_ |= page.storage == RT_STORAGE_UNKNOWN;
      if (page.storage != RT_STORAGE_PAGE_LIST) return;
      // Its victims turn up for as long as the fault goes on.
      last_ = time_of(page);
      const MrPtr mr = model.objects.mr(page.mr);
      first_by_owner_.try_emplace(mr ? mr->owner : Owner{}, Mapping{page, mr, system_page, 0})
          .first->second.pages++;
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs_driver(rxe::driver());
    conclusion.needs({Hook::rxe_set_page});
    if (unknown_storage_)
      conclusion.cannot_tell("this rxe stores pages in a way that we do not know");
    uint64_t suppressed = conclusion.model().recording.suppressed(Hook::rxe_set_page);
    for (const auto& [owner, mapping] : first_by_owner_) {
      explain(conclusion, owner, mapping).count = mapping.pages + std::exchange(suppressed, 0);
    }
  }

 private:
  struct Mapping {
    event::SetPage page;
    MrPtr mr;
    uint32_t system_page;
    uint64_t pages;
  };

  Finding& explain(Conclusion& conclusion, const Owner& owner, const Mapping& mapping) const {
    const event::SetPage& page = mapping.page;
    const uint32_t system_page = mapping.system_page;
    const uint64_t distance = page.address % system_page;
    const uint64_t used = page.address - distance;
    Finding& finding = conclusion.add(
        fmt::format("rxe puts data {} too low", counted(distance, "byte")), time_of(page), last_);
    finding.signature = owner.name;
    finding.links = {consumer_link(owner)};
    finding.reach = std::chrono::minutes(2);
    finding.facts = {{"mr", hex(page.mr)},
                     {"rkey", hex(page.rkey)},
                     {"iova", hex(page.iova)},
                     {"owner", owner.name},
                     {"mr_page_size", page.page_size},
                     {"system_page_size", system_page},
                     {"address_given", hex(page.address)},
                     {"address_used", hex(used)},
                     {"distance", distance}};
    std::string user = owner_text(owner);
    if (mapping.mr && mapping.mr->pool_qp) {
      link_to(finding, *mapping.mr->pool_qp, *mapping.mr->pool_qp->life);
      if (mapping.mr->pool_qp->channel)
        user += ", for " + channel_text(*mapping.mr->pool_qp->channel) + ",";
    }
    finding.say(fmt::format("{} mapped MR {} (rkey {}) with {} pages; the system's pages are {}.",
                            user, hex(page.mr), hex(page.rkey), size_text(page.page_size),
                            size_text(system_page)));
    finding.details.push_back(
        {Detail::Style::frame, "given to rxe_set_page  " + hex(page.address)});
    finding.details.push_back({Detail::Style::frame, "rxe will use           " + hex(used)});
    finding.blame(
        "this rxe keeps only the struct page of each address (rxe_mr.page_list), so the offset of "
        "an MR page within its system page is lost. Reads return other memory, and writes corrupt "
        "it.");
    finding.advice =
        "a kernel whose rxe keeps offsets (struct rxe_mr has page_info), or one with 4 KiB pages. "
        "Reboot: memory may be corrupted.";
    return finding;
  }

  std::map<Owner, Mapping> first_by_owner_;
  Time last_{};
  bool unknown_storage_ = false;
};

}  // namespace

RT_DEFINE_CHECK(lost_page_offset, LostPageOffset)

}  // namespace rdmatrace
