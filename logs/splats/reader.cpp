// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/splats/reader.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "logs/pattern.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;
using SplatSort = Splat::Sort;

SplatSort sort_of(const Message& headline) {
  static const auto names = split(
      "headless warning fault bug panic memory race undefined locking sleeping stall hung leak",
      " ");
  const auto found = std::find(names.begin(), names.end(), headline.value("sort"));
  return found == names.end() ? SplatSort::bug : static_cast<SplatSort>(found - names.begin());
}

bool is_oops(SplatSort sort) { return sort != SplatSort::headless && sort < SplatSort::hung; }

// Their reports go on with further stacks.
bool has_many_stacks(SplatSort sort) {
  return sort == SplatSort::memory || sort == SplatSort::race || sort == SplatSort::locking ||
         sort == SplatSort::stall;
}

bool is_root(const Frame& frame) {
  return frame.starts_like(
      "ret_from_ entry_SYSCALL entry_SYSENTER el0_sync el0t_64_sync system_call "
      "start_kernel_thread "
      "secondary_startup common_startup secondary_switched primary_switched cpu_startup_entry");
}

bool is_soon_after(Time time, const Message& line, Duration limit) {
  return line.time - time <= limit + line.stamp().resolution + 2 * line.stamp().blur;
}

// "NAME:PID" or "NAME/PID"; the name may hold either sign too.
void split_task(std::map<std::string, std::string>& values, const std::string& both) {
  const size_t sign = both.find_last_of(":/");
  if (sign == std::string::npos) return;
  values.try_emplace("task", both.substr(0, sign));
  values.try_emplace("thread", both.substr(sign + 1));
}

}  // namespace

std::optional<uint64_t> parse_address(std::string_view text) {
  text.remove_prefix(text.starts_with("0x") ? 2 : 0);
  return parse_number<uint64_t>(text.substr(0, text.find_first_not_of("0123456789abcdef")), 16);
}

std::shared_ptr<Splat> SplatReader::read(const Message& line) {
  if (!is_soon_after(last_line_, line, 2s)) {
    open_.reset();
    before_.clear();
    after_cut_ = false;
  }
  const bool is_message = std::exchange(after_cut_, false);
  switch (line.kind) {
    case Message::Kind::oops:
    case Message::Kind::hung_task:
    case Message::Kind::leak: read_headline(line); break;
    case Message::Kind::splat_part: read_part(line); break;
    case Message::Kind::release: read_task(line); break;
    case Message::Kind::oops_place: read_place(line); break;
    case Message::Kind::call_trace: begin_trace(line); break;
    case Message::Kind::frame: read_frame(line); break;
    case Message::Kind::oops_end:
      if (open_) open_->complete = true;
      open_.reset();
      break;
    default:
      stack_ended_ |= trim(line.text).empty();
      if (!is_message) return nullptr;
      before_.push_back(line);
      before_.back().own_sense().values = {{"message", std::string(trim(line.text))}};
  }
  last_line_ = line.time;
  if (open_ && open_ == last_oops_) last_of_oops_ = line.time;
  return std::exchange(begun_, nullptr);
}

void SplatReader::begin(const Message& line, SplatSort sort) {
  open_ = begun_ = std::make_shared<Splat>(Splat{sort, {line}});
  if (is_oops(sort)) last_oops_ = open_;
  into_ = Into::own;
  traced_ = stack_ended_ = false;
  lock_role_ = Splat::Lock::Role::listed;
  lock_holder_ = 0;
  for (const Message& earlier : std::exchange(before_, {})) {
    if (earlier.has("message")) quote(earlier);
    if (sort == SplatSort::headless || earlier.has("message")) take_values(earlier);
  }
}

// One report has several first lines: "BUG:", and then "Oops:".
bool SplatReader::goes_on_with(const Message& headline) const {
  if (!open_ || !is_oops(open_->sort) || !is_oops(sort_of(headline)) || traced_ ||
      open_->has_place || !open_->other_stacks.empty())
    return false;
  const Message& last = open_->headlines.back();
  return headline.has("follows") || last.has("leads") ||
         (open_->sort == SplatSort::memory && last.row == headline.row && !open_->has("address"));
}

void SplatReader::read_headline(const Message& line) {
  constexpr size_t kMaxHeadlines = 8;
  const SplatSort sort = sort_of(line);
  if (sort == SplatSort::panic && last_oops_ && last_oops_->sort != SplatSort::panic &&
      is_soon_after(last_of_oops_, line, 2s)) {
    // Its own stack leads through the same code again.
    open_ = std::exchange(last_oops_, nullptr);
    open_->values.try_emplace("panic", line.value("what"));
    into_ = Into::nothing;
    return quote(line);
  }
  if (goes_on_with(line)) {
    if (open_->headlines.size() < kMaxHeadlines) open_->headlines.push_back(line);
    // A complaint that ends in a crash is one.
    if (open_->sort == SplatSort::warning && sort == SplatSort::bug) open_->sort = sort;
  } else {
    const bool overlaps = open_ && is_oops(open_->sort) && is_oops(sort) && !open_->complete &&
                          line.stamp().clock == LogClock::boot && line.time - last_line_ < 10ms;
    if (overlaps) open_->interleaved = true;
    begin(line, sort);
    open_->interleaved = overlaps;
  }
  if (line.has("leads")) open_->values.try_emplace("message", trim(line.text));
  take_values(line);
  quote(line);
}

void SplatReader::take_values(const Message& line) {
  open_->values.insert(line.sense().values.begin(), line.sense().values.end());
  if (line.has("task_and_thread")) split_task(open_->values, line.value("task_and_thread"));
}

void SplatReader::quote(const Message& line) {
  constexpr size_t kMaxQuotes = 12;
  if (open_->quotes.size() < kMaxQuotes) open_->quotes.push_back(line);
}

void SplatReader::read_part(const Message& line) {
  constexpr size_t kMaxBefore = 8;
  const std::string part = line.value("part");
  if (part == "cut") {
    // A list's complaint comes before this line, and its BUG behind.
    if (open_ && (traced_ || !open_->headlines.back().has("leads"))) open_.reset();
    before_.clear();
    after_cut_ = true;
  } else if (part == "task" && !(open_ && open_->sort == SplatSort::hung && !traced_)) {
    begin(line, SplatSort::headless);
    take_values(line);
  } else if (part == "locks") {
    if (!open_ || (traced_ && !is_oops(open_->sort))) begin(line, SplatSort::headless);
    lock_role_ = Splat::Lock::Role::listed;
    lock_holder_ = static_cast<uint32_t>(line.number("thread"));
  } else if (!open_ || (traced_ && part == "work" && !has_many_stacks(open_->sort))) {
    if (line.has("work") && before_.size() < kMaxBefore) before_.push_back(line);
  } else if (part == "stack") {
    begin_stack(line.value("role"), line);
  } else if (part == "registers") {
    read_registers(line);
  } else if (part == "lock") {
    read_lock(line);
  } else if (part == "wanted" || part == "held") {
    lock_role_ = part == "held" ? Splat::Lock::Role::held : Splat::Lock::Role::wanted;
    take_values(line);
  } else if (part == "interrupt") {
    open_->in_interrupt |= open_->sort != SplatSort::stall;
  } else if (part == "end") {
    open_->complete |= into_ == Into::own;
    stack_ended_ = true;
  } else {
    take_values(line);
    if (part == "quoted") quote(line);
  }
}

void SplatReader::read_task(const Message& line) {
  Message task;
  if (match_pattern("CPU: {:d} {}PID: {thread:d} Comm: {task:w}", trim(line.text),
                    &task.own_sense().values) != Match::yes)
    return;
  if (!open_ || (traced_ && !has_many_stacks(open_->sort) && into_ != Into::nothing)) {
    before_ = {task};
    return;
  }
  open_->interleaved |= !traced_ && open_->sort == SplatSort::warning && open_->has("thread") &&
                        open_->value("thread") != task.value("thread");
  take_values(task);
}

// Those behind the stack are the process's.
void SplatReader::read_registers(const Message& line) {
  if (traced_) return;
  const auto words = split(line.text, " :");
  if (line.has("first")) {
    open_->values.try_emplace("register_prefix", "GPR");
    const auto first = parse_number<unsigned>(line.value("first")).value_or(0);
    for (size_t i = 1; i < words.size(); ++i)
      open_->registers.try_emplace(first + i - 1, parse_address(words[i]).value_or(1));
    return;
  }
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    const auto named = std::find(kAmd64Registers.begin(), kAmd64Registers.end(), words[i]);
    const auto number =
        words[i].starts_with('x') ? parse_number<unsigned>(words[i].substr(1)) : std::nullopt;
    const auto value = parse_address(words[i + 1]);
    if (number) open_->values.try_emplace("register_prefix", "x");
    if (value && (number || named != kAmd64Registers.end()))
      open_->registers.try_emplace(number.value_or(named - kAmd64Registers.begin()), *value);
  }
}

void SplatReader::read_lock(const Message& line) {
  constexpr size_t kMaxLocks = 256;
  if (open_->locks.size() == kMaxLocks) return;
  open_->locks.push_back(
      {lock_role_, line.value("lock"), parse_frame(line.value("where")), lock_holder_});
  if (lock_role_ != Splat::Lock::Role::listed) quote(line);
}

void SplatReader::read_place(const Message& line) {
  const std::optional<Frame> frame = parse_frame(line.value("where"));
  // Within a stack, it is where an interrupt came in.
  if (open_ && traced_ && !stack_ended_) return read_frame(line);
  if (open_ && into_ == Into::nothing) return;
  if (open_ && traced_ && has_many_stacks(open_->sort)) {
    begin_stack("other", line);
    return read_frame(line);
  }
  if (line.has("caller")) {
    if (open_ && !traced_) take_values(line);
    return;
  }
  if (!open_ || traced_ || open_->has_place || open_->sort >= SplatSort::hung)
    begin(line, SplatSort::headless);
  if (!frame) {
    open_->values.try_emplace("instruction", line.value("where"));
  } else if (open_->sort == SplatSort::fault || open_->sort == SplatSort::headless ||
             open_->frames.empty()) {
    open_->frames.push_back(*frame);
    open_->has_place = !frame->inlined;
  }
}

void SplatReader::begin_trace(const Message& line) {
  if (open_ && into_ == Into::nothing) return;
  if (open_ && traced_ && has_many_stacks(open_->sort)) {
    if (into_ == Into::own || stack_ended_) begin_stack("other", line);
    return;
  }
  if (!open_ || traced_) {
    if (open_ && !open_->complete && line.stamp().clock == LogClock::boot &&
        open_->sort != SplatSort::headless && line.time - last_line_ < 10ms)
      open_->interleaved = true;
    begin(line, SplatSort::headless);
  }
  into_ = Into::own;
  stack_ended_ = false;
}

void SplatReader::begin_stack(const std::string& role, const Message& line) {
  constexpr size_t kMaxStacks = 16;
  into_ = open_->other_stacks.size() == kMaxStacks ? Into::nothing : Into::other;
  stack_ended_ = false;
  if (into_ == Into::other) open_->other_stacks.push_back({role, line});
}

void SplatReader::read_frame(const Message& line) {
  constexpr size_t kMaxFrames = 96;
  const std::optional<Frame> frame =
      parse_frame(line.has("where") ? line.value("where") : line.text);
  if (!frame || (open_ && into_ == Into::nothing)) return;
  // The last frames of a stack are all roots.
  const bool is_new =
      stack_ended_ && !is_root(*frame) && !frame->guessed &&
      (into_ == Into::own ? traced_ : !open_ || !open_->other_stacks.back().frames.empty());
  if (open_ && is_new && has_many_stacks(open_->sort)) {
    begin_stack("other", line);
    if (into_ == Into::nothing) return;
  } else if (!open_ || is_new) {
    begin(line, SplatSort::headless);
  }
  if (line.has("from_proc")) take_values(line);
  Frames& frames = into_ == Into::own ? open_->frames : open_->other_stacks.back().frames;
  // Further down, a repeat is a recursion or another return probe.
  auto place_end =
      std::find_if(frames.begin(), frames.end(), [](const Frame& one) { return !one.inlined; });
  if (place_end != frames.end()) ++place_end;
  const bool repeats_place = std::any_of(frames.begin(), place_end, [&](const Frame& known) {
    return open_->has_place && known.function == frame->function && known.offset == frame->offset;
  });
  if (frames.size() < kMaxFrames && !repeats_place) frames.push_back(*frame);
  if (frame->guessed) return;
  traced_ |= into_ == Into::own;
  stack_ended_ = is_root(*frame);
  open_->complete |= into_ == Into::own && stack_ended_;
}

}  // namespace rdmatrace
