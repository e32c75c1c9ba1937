// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// lockdep, sleeping in atomic context, and CPUs that stall.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "analyzers/findings/phrases.h"
#include "analyzers/findings/splats/explanations.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

using LockRole = Splat::Lock::Role;

// "&id_priv->handler_mutex" stays as it is; "(wq_completion)nvmet-wq" is "the workqueue nvmet-wq".
std::string lock_text(std::string_view name) {
  constexpr std::string_view kQueue = "(wq_completion)";
  constexpr std::string_view kWork = "(work_completion)";
  name = name.substr(0, name.find('#'));
  if (name.starts_with(kQueue)) return fmt::format("the workqueue {}", name.substr(kQueue.size()));
  if (name.starts_with(kWork))
    return fmt::format("the work item {}", trim(name.substr(kWork.size())));
  return std::string(name.substr(name.starts_with('&') ? 1 : 0));
}

bool is_of_workqueue(std::string_view name) { return contains(name, "_completion)"); }

// A work item holds its own lock and its queue's while it runs, and a flush takes them.
std::string order_text(const std::string& doer, std::string_view taken, std::string_view held,
                       const Frames& frames) {
  const bool flushes =
      is_of_workqueue(taken) &&
      find_frame(frames, "flush_ cancel_ drain_workqueue destroy_workqueue touch_w start_flush") !=
          nullptr;
  if (is_of_workqueue(taken) && !flushes && is_of_workqueue(held))
    return fmt::format("{} runs on {}", lock_text(taken), lock_text(held));
  return fmt::format("{} {} {} {} {}", doer.empty() ? "another path" : doer,
                     flushes ? "waits for" : "takes", lock_text(taken),
                     is_of_workqueue(held) ? "from within" : "while it holds", lock_text(held));
}

// Each dependency is the taking of its lock under that of the next; the last is the task's own.
Verdict explain_circle(const SplatStory& story, Finding& finding, const std::string& wanted,
                       const std::string& held) {
  std::vector<const Splat::Stack*> chain;
  for (const Splat::Stack& stack : story.splat.other_stacks) {
    if (stack.role == "dependency") chain.push_back(&stack);
  }
  std::vector<std::string> orders{order_text(doer_of(story.frames), wanted, held, story.frames)};
  finding.facts["dependencies"] = Value::array();
  for (size_t i = 0; i < chain.size(); ++i) {
    const std::string lock = chain[i]->heading.value("lock");
    finding.facts["dependencies"].push_back({{"lock", lock}, {"by", doer_of(chain[i]->frames)}});
    if (lock == wanted) continue;
    const std::string under = i + 1 < chain.size() ? chain[i + 1]->heading.value("lock") : wanted;
    story.show(finding, fmt::format("Earlier, {} under {}:", lock_text(lock), lock_text(under)),
               chain[i]->frames);
    orders.push_back(order_text(doer_of(chain[i]->frames), lock, under, chain[i]->frames));
  }
  if (orders.size() == 1) orders.emplace_back("another path has the opposite order");
  return {"lock inversion",
          fmt::format("lock inversion of {} and {}{}", lock_text(wanted), lock_text(held),
                      story.in_where()),
          fmt::format("{}; but {}. Together they can deadlock.", orders[0],
                      fmt::join(std::span(orders).subspan(1), "; and ")),
          true,
          without_numbers(wanted + " " + held),
          story.advice({chain.empty() ? nullptr : &chain.front()->frames})};
}

Verdict explain_lock_state(const SplatStory& story, Finding& finding, const std::string& lock) {
  const Splat& splat = story.splat;
  const Splat::Stack* earlier = splat.stack("registered");
  if (earlier != nullptr) story.show(finding, "Its other use:", earlier->frames);
  const std::string now = doer_of(story.frames);
  const std::string then = earlier == nullptr ? "another path" : doer_of(earlier->frames);
  const bool now_inside = contains(splat.value("use"), "IN-");
  const std::string_view sort = contains(splat.value("use"), "HARD") ? "interrupts" : "softirqs";
  if (!splat.has("use") || now.empty()) return {"inconsistent lock state", ""};
  const Frames* outside = !now_inside          ? &story.frames
                          : earlier != nullptr ? &earlier->frames
                                               : nullptr;
  const bool enables =
      outside != nullptr && find_frame(*outside, "local_bh_enable lockdep_hardirqs_on") != nullptr;
  return {"inconsistent lock state", "",
          fmt::format(
              "{} takes {} within {}, and {} {}. If one interrupts the other, the CPU deadlocks.",
              now_inside ? now : then, lock_text(lock), sort, now_inside ? then : now,
              enables ? fmt::format("enables {} while it is held", sort)
                      : fmt::format("takes it with {} enabled", sort)),
          true, without_numbers(lock)};
}

// Only spinlocks and RCU forbid sleeping.
const Splat::Lock* innermost_atomic_lock(const Splat& splat) {
  const auto found = std::find_if(splat.locks.rbegin(), splat.locks.rend(), [](const auto& lock) {
    return contains(lock.name, "lock") && !contains(lock.name, "mutex") &&
           !contains(lock.name, "sem") && !contains(lock.name, "srcu");
  });
  return found == splat.locks.rend() ? nullptr : &*found;
}

}  // namespace

Verdict explain_locking(const SplatStory& story, Finding& finding) {
  const Splat& splat = story.splat;
  const std::string sort = splat.value("locking");
  const auto name = [&](LockRole role) {
    return splat.lock(role) == nullptr ? "" : splat.lock(role)->name;
  };
  const std::string wanted = name(LockRole::wanted);
  const std::string held = name(LockRole::held);
  if (!wanted.empty()) finding.facts["wanted_lock"] = wanted;
  if (!held.empty()) finding.facts["held_lock"] = held;
  const std::string who = story.who();
  if (sort == "circular")
    return held.empty() || wanted.empty() ? Verdict{"lock inversion", ""}
                                          : explain_circle(story, finding, wanted, held);
  if (sort == "inconsistent") return explain_lock_state(story, finding, wanted);
  if (sort == "recursive" && !held.empty()) {
    const auto& first = splat.lock(LockRole::held)->taken_in;
    return {"recursive locking", "",
            fmt::format("{} takes {}, and the task holds a lock of that class already{}.", who,
                        lock_text(wanted), first ? fmt::format(", since {}", first->name()) : ""),
            true, without_numbers(wanted)};
  }
  if (sort == "irq-order" && !held.empty())
    return {"lock inversion with an interrupt", "",
            fmt::format("{} takes {} under {}, which interrupts take too. Elsewhere the former is "
                        "held with interrupts enabled.",
                        who, lock_text(wanted), lock_text(held))};
  if (story.culprit() == nullptr) return {"locking fault", std::string(trim(splat.head().text))};
  if (sort == "unbalanced")
    return {"bad unlock", "",
            fmt::format("{} releases {}, which its task does not hold.", who,
                        splat.has("released") ? lock_text(splat.value("released")) : "a lock")};
  if (sort == "freed")
    return {"held lock freed", "",
            fmt::format("{} frees memory with a lock that is still held.", who)};
  if (sort == "uninitialized")
    return {"uninitialized lock", "",
            fmt::format("{} uses a lock{} that was never initialized, or whose memory was cleared.",
                        who, story.helper().empty() ? "" : ", in " + story.helper() + ",")};
  if (sort == "rcu" && splat.has("rcu"))
    return {"suspicious RCU usage", "",
            fmt::format("{} uses {} without the RCU read lock or the lock that guards it.", who,
                        splat.value("rcu"))};
  if (sort == "context" && !wanted.empty())
    return {"invalid wait context", "",
            fmt::format("{} takes {}, which may wait, in a context that must not.", who,
                        lock_text(wanted))};
  return {sort == "rcu" ? "suspicious RCU usage" : "locking fault", ""};
}

Verdict explain_sleeping(const SplatStory& story, Finding& finding) {
  const Splat& splat = story.splat;
  if (story.culprit() == nullptr) return {"sleep in atomic context", ""};
  std::vector<std::string> why;
  if (const Splat::Lock* lock = innermost_atomic_lock(splat)) {
    finding.facts["held_lock"] = lock->name;
    why.push_back(
        fmt::format("under {}{}", lock_text(lock->name),
                    lock->taken_in ? fmt::format(", which {} took", lock->taken_in->name()) : ""));
  } else if (const Splat::Stack* since = splat.stack("registered")) {
    why.push_back(fmt::format("after {} has disabled preemption", since->frames.front().name()));
  } else if (splat.has("rcu_depth") && splat.value("rcu_depth") != "0") {
    why.emplace_back("under the RCU read lock");
  }
  if (splat.in_interrupt || find_frame(story.frames, "do_softirq handle_softirqs") != nullptr) {
    why.emplace_back("in an interrupt");
  } else if (splat.value("irqs_off") == "1") {
    why.emplace_back("with interrupts off");
  }
  if (why.empty()) why.emplace_back("in atomic context");
  const std::string helper = story.helper();
  const bool named = !helper.empty() && !Frame{helper}.starts_like("might_");
  return {
      "sleep in atomic context", "",
      fmt::format("{} {} {}.", doer_of(story.frames),
                  named ? fmt::format("calls {}, which may sleep,", helper) : "may sleep, and runs",
                  fmt::join(why, ", and "))};
}

Verdict explain_stall(const SplatStory& story, Finding& finding) {
  const Splat& splat = story.splat;
  const std::string how_long = splat.has("seconds") ? " for " + splat.value("seconds") + " s" : "";
  if (splat.has("seconds"))
    finding.facts["seconds"] = parse_number<uint32_t>(splat.value("seconds")).value_or(0);
  if (story.ours() == nullptr) return {"stall of a CPU", ""};
  const Frames inner(story.frames.data(), story.culprit());
  if (find_frame(inner, "queued_ native_queued pv_queued do_raw_spin_lock") != nullptr)
    return {"stall of a CPU",
            "",
            fmt::format("{} spins on a lock that is not released, or that others keep taking.",
                        story.who()),
            false,
            "",
            story.advice() + " `echo l >/proc/sysrq-trigger` shows who holds it."};
  const std::string loop =
      splat.has("work") ? splat.value("work") : std::string(story.ours()->name());
  return {"stall of a CPU", "",
          fmt::format("{} kept the CPU{} without a pause; it has a loop that is endless, or too "
                      "long to run without cond_resched().",
                      loop, how_long),
          false};
}

}  // namespace rdmatrace
