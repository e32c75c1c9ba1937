// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// rxe copied past the end of an MR page whose successor lies elsewhere.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/incidents.h"
#include "analyzers/findings/phrases.h"
#include "drivers/rxe/rxe.h"

namespace rdmatrace {
namespace {

class MrPageOverrun : public Check {
 public:
  explicit MrPageOverrun(Model& model) : copies_(model, explain) {
    model.feed.on<event::PageCopy>([this, &model](const event::PageCopy& copy) {
      const bool at_wrong_place = copy.equals_adjacent != 0;
      const bool at_right_place = copy.equals_successor != 0;
      // A copy that demonstrably went right shows that this kernel has mended the fault.
      mended_ |= at_right_place && !at_wrong_place;
      if (at_wrong_place) copies_.add({copy, model.objects.mr(copy.mr), !at_right_place});
      if (!at_wrong_place && !at_right_place) unsettled_ = true;
    });
  }

  void conclude(Conclusion& conclusion) const override {
    conclusion.needs_driver(rxe::driver());
    conclusion.needs({Hook::rxe_set_page, Hook::rxe_mr_copy});
    if (unsettled_ && !mended_)
      conclusion.cannot_tell("a copy's data had changed before it could be compared");
    const auto& copies = copies_.kept();
    const bool proven =
        std::any_of(copies.begin(), copies.end(), [](const Copy& c) { return c.confirmed; });
    if (mended_ && !proven) return;
    copies_.conclude(conclusion);
    conclusion.count_unseen(Hook::rxe_mr_copy);
  }

 private:
  struct Copy {
    event::PageCopy event;
    MrPtr mr;
    bool confirmed;
  };

  static void explain(Conclusion& conclusion, const Copy& copy) {
    const event::PageCopy& e = copy.event;
    const Owner owner = copy.mr ? copy.mr->owner : Owner{};
    const std::string bytes = counted(e.beyond, "byte");
    const char* verb = e.into_mr != 0 ? "wrote" : "read";
    const char* preposition = e.into_mr != 0 ? "to" : "from";
    Finding& finding =
        conclusion.add(fmt::format("rxe {}{} {} {} the wrong address",
                                   copy.confirmed ? "" : "probably ", verb, bytes, preposition),
                       time_of(e), time_of(e));
    finding.severity = copy.confirmed ? Severity::error : Severity::warning;
    finding.weight = copy.confirmed ? 1 : 0;
    finding.signature = owner.name;
    finding.facts = {{"mr", hex(e.mr)},
                     {"rkey", hex(e.rkey)},
                     {"owner", owner.name},
                     {"direction", e.into_mr != 0 ? "write" : "read"},
                     {"bytes", e.beyond},
                     {"iova", hex(e.iova)},
                     {"length", e.length},
                     {"address_used", hex(e.adjacent)},
                     {"address_meant", hex(e.successor)},
                     {"mr_page_size", e.page_size},
                     {"system_page_size", conclusion.model().recording.machine().page_size},
                     {"confirmed", copy.confirmed}};
    finding.say(
        fmt::format("A copy of {} at {} in MR {} (rkey {}) of {} crossed the end of a {} MR page.",
                    counted(e.length, "byte"), hex(e.iova), hex(e.mr), hex(e.rkey),
                    owner_text(owner), size_text(e.page_size)));
    finding.details.push_back({Detail::Style::frame, fmt::format("{} {} {} {}", verb, bytes,
                                                                 preposition, hex(e.adjacent))});
    finding.details.push_back({Detail::Style::frame, "the next MR page is at " + hex(e.successor)});
    finding.say(copy.confirmed ? "Confirmed from the data: after the copy it matched the first "
                                 "address and not the second."
                               : "Predicted, not confirmed: both addresses held the same bytes, so "
                                 "the data cannot tell.");
    finding.blame(
        "rxe ends each memcpy at the end of the system page, not of the MR page. Nothing fails "
        "and nothing is logged.",
        copy.confirmed);
    finding.advice =
        "buffers that start and end on system pages, or a kernel with 4 KiB pages. Distrust "
        "the data of this I/O and what lies behind its first buffer.";
  }

  Incidents<Copy> copies_;
  bool mended_ = false;
  bool unsettled_ = false;
};

}  // namespace

RT_DEFINE_CHECK(mr_page_overrun, MrPageOverrun)

}  // namespace rdmatrace
