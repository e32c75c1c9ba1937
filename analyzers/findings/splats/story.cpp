// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/splats/story.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>

#include "analyzers/findings/phrases.h"
#include "analyzers/model/plugins.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

using Nearness = CodeOwner::Part;

constexpr std::string_view kReporters =
    "dump_stack dump_backtrace show_stack show_regs warn report_bug handle_bug exc_ asm_exc die "
    "page_fault_oops do_user_addr_fault kasan asan print_ check_memory_region kfence ubsan kcsan "
    "stack_trace save_stack set_track poison_slab lock_acquire check_noncircular check_prev "
    "validate_chain valid_state mark_lock switch_to context_switch pfx_ nmi_";
constexpr std::string_view kTaskStarts =
    "process_one_work process_scheduled_works worker_thread kthread ret_from_ do_syscall entry_SYS "
    "x64_sys_call invoke_syscall el0 do_el0 system_call smpboot_thread_fn";

// The trampoline has no symbol on amd64, so it shows as the very end of the function before it.
bool is_trampoline(const Frame& frame) {
  return contains(frame.function, "rethook_trampoline") ||
         contains(frame.function, "kretprobe_trampoline") ||
         (frame.module.empty() && frame.size != 0 && frame.offset == frame.size);
}

std::string system_call_in(const Frames& frames) {
  for (const Frame& frame : frames) {
    const std::string_view name = frame.name();
    if (frame.starts_like("x64_sys_ arm64_sys_ do_sys_ se_sys_ s390x_sys_ sys_ ksys_") &&
        !name.ends_with("sys_call"))
      return std::string(name.substr(name.find("sys_") + 4));
  }
  return find_frame(frames, "vfs_write") != nullptr ? "write" : "";
}

// A process's verb is the function that the dispatcher has called.
std::string verb_in(const Frames& frames) {
  for (const Frame& frame : frames) {
    if (frame.starts_like(
            "ib_uverbs_write ib_uverbs_ioctl ib_uverbs_cmd_verbs ib_uverbs_run_method "
            "ib_uverbs_handler_UVERBS_METHOD_INVOKE_WRITE ib_uverbs_remove_one "
            "ib_uverbs_add_one ib_uverbs_free_hw ucma_write"))
      continue;
    for (const std::string_view start :
         {"ib_uverbs_handler_UVERBS_METHOD_", "ib_uverbs_", "ucma_"}) {
      if (frame.name().starts_with(start) && &frame != &frames.back() &&
          (&frame + 1)
              ->starts_like("ib_uverbs_write ib_uverbs_cmd_verbs ib_uverbs_run_method "
                            "ib_uverbs_handler_ ucma_write"))
        return std::string(frame.name().substr(start.size()));
    }
  }
  return "";
}

}  // namespace

SplatStory::SplatStory(const Model& of_model, const SeenSplat& of_seen)
    : model(of_model), seen(of_seen), splat(*of_seen.splat), frames(trusted_frames(splat.frames)) {
  // A stall shows the stacks of several CPUs, and a trimmed lockdep report only those of its locks.
  const bool any_will_do = splat.sort == Splat::Sort::stall || frames.empty();
  for (auto other = splat.other_stacks.rbegin(); other != splat.other_stacks.rend(); ++other) {
    if (any_will_do && first_frame(frames, Nearness::rdma) == nullptr &&
        splat.sort != Splat::Sort::memory && first_frame(other->frames, Nearness::rdma) != nullptr)
      frames = trusted_frames(other->frames);
  }
  // The headline of a warning names the place too.
  const std::string where = splat.value("where");
  const size_t offset = where.find("+0x");
  const auto place =
      parse_frame(where.substr(offset == std::string::npos ? 0 : where.rfind(' ', offset) + 1));
  if (place && !splat.has_place && splat.sort != Splat::Sort::locking &&
      (splat.sort == Splat::Sort::warning || frames.empty()) &&
      (frames.empty() || frames.front().function != place->function))
    frames.insert(frames.begin(), *place);
  if (const auto caller = parse_frame(splat.value("caller")); caller && frames.size() <= 1)
    frames.push_back(*caller);
  if (!model.recording.is_log()) restore_callers();
}

// A trampoline stands in place of a probed function's caller. Where another follows it at once,
// that caller is probed too, so it is the next of the open calls.
void SplatStory::restore_callers() {
  std::vector<Recording::Symbol> open;
  for (const SeenSplat::OpenCall& call : seen.open_calls) {
    if (call.thread == splat.thread()) open.push_back(model.recording.symbol(call.function));
  }
  for (size_t i = 1; i < frames.size(); ++i) {
    const auto callee = std::find_if(open.rbegin(), open.rend(), [&](const auto& symbol) {
      return symbol.name == frames[i - 1].function;
    });
    if (!is_trampoline(frames[i]) || callee == open.rend()) continue;
    const bool told =
        i + 1 < frames.size() && is_trampoline(frames[i + 1]) && callee + 1 != open.rend();
    const std::string module = told && callee[1].module != "vmlinux" ? callee[1].module : "";
    frames[i] = told ? Frame{callee[1].name, 0, 0, module} : Frame{"(hidden by a return probe)"};
  }
}

const Frame* SplatStory::ours() const {
  const Frame* own = first_frame(frames, Nearness::rdma);
  return own != nullptr ? own : first_frame(frames, Nearness::neighbour);
}

std::string SplatStory::who() const {
  return culprit() != nullptr ? std::string(culprit()->name()) : "the kernel";
}

std::string SplatStory::in_where() const {
  if (ours() != nullptr) return " in " + std::string(ours()->name());
  if (culprit() != nullptr) return " in " + who();
  return frames.empty() ? "" : " in " + std::string(frames.front().name());
}

std::string SplatStory::helper() const {
  const Frame* own = culprit();
  return own == nullptr || own == &frames.front() || own[-1].starts_like(kReporters)
             ? ""
             : std::string(own[-1].name());
}

std::string SplatStory::operation() const {
  if (const auto traced = seen.operations.find(splat.thread());
      traced != seen.operations.end() && traced->second->protocol != nullptr)
    return "the " + operation_text(*traced->second);
  for (const Protocol* protocol : all_protocols()) {
    for (const OperationRoot& root : protocol->operations) {
      const std::string_view symbols = hook_info(root.hook).symbols;
      if (find_frame(frames, symbols) != nullptr || Frame{splat.value("work")}.starts_like(symbols))
        return fmt::format("{}'s {}", protocol->title, root.noun);
    }
  }
  static constexpr auto kOthers = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"ib_unregister_ disable_device remove_client_context", "the removal of a device"},
      {"ib_register_device enable_device_and_get", "the registration of a device"},
      {"do_exit", "a process's exit"},
      {"uverbs_destroy_ufile_hw", "the closing of a device"},
      {"do_init_module do_one_initcall", "the loading of a module"},
      {"ib_drain_", "the drain of a QP"},
  });
  for (const auto& [functions, text] : kOthers) {
    if (find_frame(frames, functions) != nullptr) return std::string(text);
  }
  return "";
}

void SplatStory::tell_how_reached(Finding& finding) const {
  const std::string call = system_call_in(frames);
  const std::string verb = verb_in(frames);
  const std::string task = splat.has("task") ? splat.value("task") : "a process";
  std::string from;
  if (splat.in_interrupt ||
      (splat.sort != Splat::Sort::stall &&
       find_frame(frames, "do_softirq handle_softirqs tasklet_action handle_irq_event") !=
           nullptr)) {
    from = find_frame(frames, "call_timer_fn") != nullptr    ? "a timer"
           : find_frame(frames, "tasklet_action") != nullptr ? "a tasklet"
                                                             : "an interrupt";
  } else if (splat.has("work")) {
    from = fmt::format("the work item {} on the workqueue {}", splat.value("work"),
                       splat.value("workqueue"));
  } else if (!verb.empty()) {
    from = fmt::format("the {} of {}", verb, task);
  } else if (!call.empty()) {
    from = fmt::format("the system call {} of {}", call, task);
  } else if (const Frame* worker = find_frame(frames, "process_one_work");
             worker != nullptr && worker != &frames.front() && worker[-1].size != 0) {
    from = fmt::format("the work item {}", worker[-1].name());
  }
  const std::string during = operation();
  if (!from.empty()) finding.facts["reached_from"] = from;
  if (!during.empty()) finding.facts["during"] = during;
  if (!from.empty() || !during.empty())
    finding.say(fmt::format("It was reached{}{}{}.", from.empty() ? "" : " from " + from,
                            from.empty() || during.empty() ? "" : ",",
                            during.empty() ? "" : " during " + during));
}

void SplatStory::show(Finding& finding, const std::string& heading, const Frames& stack) const {
  constexpr size_t kShown = 14;
  Frames shown = trusted_frames(stack);
  const auto first = std::find_if(shown.begin(), shown.end(), [](const Frame& frame) {
    return !frame.starts_like(kReporters);
  });
  shown.erase(shown.begin(), first);
  while (shown.size() > 1 &&
         (shown.back().starts_like(kTaskStarts) || shown.back().function[0] == '('))
    shown.pop_back();
  if (shown.empty()) return;
  finding.say(heading);
  const bool longer = shown.size() > kShown + 1;
  if (longer) shown.resize(kShown);
  for (const Frame& frame : model.sources.placed(shown))
    finding.details.push_back({Detail::Style::frame, frame.text()});
  if (longer) finding.details.push_back({Detail::Style::frame, "..."});
}

Value SplatStory::frame_facts(const Frames& stack) const {
  Value all = Value::array();
  for (const Frame& frame : model.sources.placed(trusted_frames(stack))) {
    if (frame.function[0] == '(') continue;
    Value one = {{"function", frame.function}, {"offset", frame.offset}, {"module", frame.module}};
    if (frame.line != 0)
      one.update({{"file", frame.file}, {"line", frame.line}, {"inlined", frame.inlined}});
    all.push_back(std::move(one));
  }
  return all;
}

void SplatStory::tell_flaws(Finding& finding) const {
  if (splat.interleaved) {
    finding.facts["interleaved"] = true;
    finding.say("Its lines are interleaved with another report's, so the stack may be a mixture.");
  } else if (!splat.complete && !splat.has("from_proc") && splat.sort != Splat::Sort::leak) {
    finding.facts["cut_short"] = true;
    finding.say(splat.frames.size() <= 1 ? "The report is cut short: its own stack is missing."
                                         : "The report is cut short: the stack's end is missing.");
  }
}

std::string SplatStory::advice(std::initializer_list<const Frames*> others) const {
  std::vector<std::string> names;
  std::vector<std::string_view> lists;
  const auto add = [&](const Frame* frame) {
    const CodeOwner owner = frame == nullptr ? CodeOwner() : owner_of(*frame);
    if (owner.mailing_list.empty()) return;
    if (std::find(names.begin(), names.end(), owner.name) == names.end())
      names.push_back(owner.name);
    if (std::find(lists.begin(), lists.end(), owner.mailing_list) == lists.end())
      lists.push_back(owner.mailing_list);
  };
  add(culprit());
  add(ours());
  // The core often only finds out what its caller has done.
  const auto is_caller = [&](const Frame& frame) {
    const CodeOwner owner = owner_of(frame);
    return owner.part == Nearness::rdma && !role_of_module(owner.name).empty();
  };
  if (const auto caller = std::find_if(frames.begin(), frames.end(), is_caller);
      caller != frames.end() && ours()->starts_like("ib_ rdma_ cma_ destroy_id iw_cm"))
    add(&*caller);
  for (const Frames* other : others) {
    if (other != nullptr) add(first_frame(trusted_frames(*other), Nearness::neighbour));
  }
  if (names.empty()) {
    return culprit() == nullptr
               ? "get the whole report with its stack, from the console or `journalctl -k`."
               : fmt::format(
                     "no frame is RDMA's; the kernel's scripts/get_maintainer.pl names "
                     "the owners of the file that has {}.",
                     who());
  }
  const std::vector<std::string_view> named(names.begin(), names.end());
  return fmt::format("send it to the maintainers of {}, at {}.", list_text(named),
                     list_text(lists));
}

std::string doer_of(const Frames& frames) {
  const Frames trusted = trusted_frames(frames);
  const Frame* culprit = first_frame(trusted, Nearness::other);
  const Frame* ours = first_frame(trusted, Nearness::rdma);
  if (culprit == nullptr) return "";
  return ours == nullptr || ours == culprit
             ? std::string(culprit->name())
             : fmt::format("{} (from {})", culprit->name(), ours->name());
}

std::string without_numbers(std::string_view text) {
  std::vector<std::string_view> words = split(text, " \t#/:");
  std::erase_if(words, [](std::string_view word) {
    return word.find_first_of("0123456789") != std::string_view::npos;
  });
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace rdmatrace
