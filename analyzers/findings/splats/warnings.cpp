// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// WARN and BUG: by their own message, or else by the function that complains.
#include <fmt/format.h>

#include "analyzers/findings/splats/explanations.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

// In a cause, {} is the code that called the complaining helper.
struct Complaint {
  std::string_view sign;
  std::string_view name;
  std::string_view cause;
  bool certain = true;
};

constexpr auto kByMessage = std::to_array<Complaint>({
    {"refcount_t: underflow", "refcount underflow",
     "there was one put too many: {} dropped a reference of an object that had none left, and may "
     "be freed."},
    {"refcount_t: addition on 0", "refcount raised from 0",
     "{} took a reference of an object that had none: it is being freed, or was never "
     "initialized."},
    {"refcount_t: decrement hit 0", "refcount dropped to 0",
     "{} dropped the last reference where it counts on another, so the object is never freed."},
    {"refcount_t: saturated", "refcount saturated",
     "{} found a count that has overflowed or is overwritten."},
    {"LIST_POISON", "list corruption", "{} deleted a list entry that had been deleted before."},
    {"is NULL", "list corruption", "{} used a list or an entry that was never initialized."},
    {"double add", "list corruption", "{} added an entry that is on the list already."},
    {" corruption", "list corruption",
     "{} found a neighbour that does not point back: the list is changed without its lock, or an "
     "entry was freed while on it.",
     false},
    {"lock->magic != lock", "uninitialized lock",
     "{} uses a mutex that was never initialized, or is destroyed."},
    {"ODEBUG: free active", "free of an active object",
     "{} frees memory with a work item or timer in it that is still pending."},
    {"ODEBUG: init active", "init of an active object",
     "{} initializes a work item or timer that is still pending."},
    {"not available", "uninitialized work or timer",
     "{} uses a work item or timer that was never initialized."},
    {"it has not allocated", "bad DMA unmap", "{} unmaps DMA memory that is not mapped."},
    {"with different", "bad DMA unmap", "{} unmaps DMA memory otherwise than it was mapped."},
    {"overlapping mappings", "overlapping DMA mappings",
     "{} maps a cache line for DMA that is mapped already."},
    {"longer than device claims", "DMA segment too long",
     "{} maps a segment that is longer than the device's max_segment_size."},
    {"failed to check map error", "unchecked DMA mapping",
     "{} unmaps memory whose mapping was never checked with dma_mapping_error()."},
    {"field-spanning write", "write across a field",
     "{} copies more than the one field that it names can hold."},
    {"cannot create duplicate", "duplicate sysfs name",
     "{} registers a name in sysfs that is still there."},
    {"page allocation failure", "failed allocation",
     "{} asked for more contiguous pages than were free."},
    {"do not call blocking ops", "sleep within a wait",
     "{} may sleep, and is called as the condition of a wait."},
    {"called with IRQs enabled", "bad restore of interrupts",
     "{} restores the interrupt flags, and something under that lock has enabled interrupts."},
    {"failed to drain", "failed drain",
     "the drain could not move the QP to ERR or post its last request, so work may still be "
     "outstanding."},
});

constexpr auto kByFunction = std::to_array<Complaint>({
    {"local_bh_enable_ip", "softirqs enabled with interrupts off",
     "{} uses a _bh lock, and one of its callers has interrupts off."},
    {"flush_work", "flush of an uninitialized work item",
     "{} flushes or cancels a work item that was never initialized.", false},
    {"queue_work queue_delayed_work", "bad work item",
     "{} queues a work item that is corrupt or reinitialized, or on a queue that is being "
     "destroyed.",
     false},
    {"alloc_pages alloc_frozen_pages", "allocation too large",
     "{} asks for more contiguous memory than the allocator ever gives.", false},
    {"dma_map_", "DMA mapping without a mask", "{} maps memory for a device that has no DMA mask.",
     false},
    {"ib_free_cq ib_destroy_cq", "CQ still in use",
     "a CQ is freed while a QP still uses it, or its driver refused to destroy it.", false},
    {"ib_dealloc_pd", "PD still in use", "a PD is freed while a QP or an MR of it is left.", false},
    {"ib_cq_pool_cleanup", "shared CQ still in use",
     "the device goes, and a consumer has not given its shared CQ back.", false},
    {"uverbs_destroy_ufile_hw", "objects left at close",
     "the driver refused to destroy some object of a process that has closed the device.", false},
    {"rdma_restrack_clean", "objects left at removal",
     "the device is released while a PD, CQ, QP or MR of it is left.", false},
    {"gid_table_release_one release_gid_table", "GID still in use",
     "the device is released while somebody holds a reference of one of its GIDs.", false},
    {"ib_cq_completion_direct", "event on a polled CQ",
     "the driver has called the handler of a CQ that is only ever polled."},
});

// "QUEUE:FUNCTION [MODULE]"
std::pair<std::string, std::string> queue_and_work(const std::string& text) {
  const size_t colon = std::min(text.find(':'), text.size());
  const auto words = split(std::string_view(text).substr(colon), ": ");
  return {text.substr(0, colon), words.empty() || words[0][0] <= '9' ? "" : std::string(words[0])};
}

Verdict explain_reclaim(const SplatStory& story, Finding& finding) {
  const auto [waiter, work] = queue_and_work(story.splat.value("waiter"));
  const auto [flushed, awaited] = queue_and_work(story.splat.value("flushed"));
  finding.facts.update({{"waiting_workqueue", waiter}, {"flushed_workqueue", flushed}});
  return {"flush without WQ_MEM_RECLAIM",
          fmt::format("the workqueue {} waits for {}, which lacks WQ_MEM_RECLAIM{}", waiter,
                      flushed, story.in_where().empty() ? "" : "," + story.in_where()),
          fmt::format("{} must get on when memory is short, but its {} waits for {}{}, which may "
                      "then have no worker. Either {} gets the flag, or {} loses it.",
                      waiter, work.empty() ? "work" : work, awaited.empty() ? "" : awaited + " on ",
                      flushed, flushed, waiter),
          true, without_numbers(waiter + " " + flushed)};
}

// "f, called by g" says more than f alone, which may be a small put or get.
std::string caller_text(const SplatStory& story) {
  const Frame* culprit = story.culprit();
  const bool has_caller = culprit == story.ours() && culprit != &story.frames.back() &&
                          owner_of(culprit[1]).part == CodeOwner::Part::rdma;
  return has_caller ? fmt::format("{} (from {})", culprit->name(), culprit[1].name())
                    : doer_of(story.frames);
}

}  // namespace

Verdict explain_warning(const SplatStory& story, Finding& finding) {
  const Splat& splat = story.splat;
  const std::string message = splat.value("message");
  if (!message.empty()) finding.facts["message"] = message;
  if (splat.has("flushed")) return explain_reclaim(story, finding);
  const auto verdict = [&](const Complaint& complaint) {
    return Verdict{std::string(complaint.name), "",
                   story.culprit() == nullptr
                       ? ""
                       : fmt::format(fmt::runtime(complaint.cause), caller_text(story)),
                   complaint.certain};
  };
  const std::string_view word = splat.sort == Splat::Sort::bug ? "BUG" : "WARNING";
  const std::string where = splat.has("source") ? splat.value("source") : splat.value("where");
  const std::string source = where.substr(0, where.find(' '));
  const bool has_source = contains(source, ":");
  if (has_source) finding.facts["source"] = source;
  for (const Complaint& complaint : kByMessage) {
    if (!contains(message, complaint.sign)) continue;
    Verdict known = verdict(complaint);
    if (complaint.sign == "failed to drain")
      known.title = fmt::format("WARNING{}: {}", story.in_where(), message);
    return known;
  }
  const Frame* place = story.frames.empty() ? nullptr : &story.frames.front();
  for (const Complaint& complaint : kByFunction) {
    if (place != nullptr && splat.sort == Splat::Sort::warning &&
        place->starts_like(complaint.sign))
      return verdict(complaint);
  }
  if (place != nullptr && place->starts_like("slab_free kfree kmem_cache_free") &&
      splat.sort == Splat::Sort::bug)
    return verdict({"", "double free", "{} frees memory that is free already.", false});
  if (has_source && place != nullptr)
    finding.say(fmt::format("The check that failed is at {}, in {}.", source, place->name()));
  if (!has_source && message.empty()) {
    const std::string headline(trim(splat.head().text));
    return {without_numbers(headline),
            headline + (story.ours() == nullptr ? "" : "," + story.in_where())};
  }
  return {std::string(word),
          fmt::format("{}{}{}", word, story.frames.empty() ? " at " + source : story.in_where(),
                      message.empty() ? "" : ": " + message),
          "", true,
          (place == nullptr        ? without_numbers(source)
           : place == story.ours() ? ""
                                   : std::string(place->name()))};
}

}  // namespace rdmatrace
