// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <span>

#include "logs/splats/splat.h"
#include "logs/wording.h"

namespace rdmatrace {

// In DWARF's order.
constexpr std::array<std::string_view, 16> kAmd64Registers{"RAX", "RDX", "RCX", "RBX", "RSI", "RDI",
                                                           "RBP", "RSP", "R08", "R09", "R10", "R11",
                                                           "R12", "R13", "R14", "R15"};

std::span<const Wording> splat_wordings();

// In hex, with or without 0x. What follows it does not count.
std::optional<uint64_t> parse_address(std::string_view text);

// Sorts the lines of a log into splats.
class SplatReader {
 public:
  // The splat that this line begins, or null. Later lines go on to fill it in.
  std::shared_ptr<Splat> read(const Message& line);
  // That the last line belongs to; null if to none.
  const Splat* open() const { return open_.get(); }

 private:
  void begin(const Message& line, Splat::Sort sort);
  void read_headline(const Message& line);
  bool goes_on_with(const Message& headline) const;
  void read_part(const Message& line);
  void read_task(const Message& line);
  void read_registers(const Message& line);
  void read_lock(const Message& line);
  void read_place(const Message& line);
  void read_frame(const Message& line);
  void begin_trace(const Message& line);
  void begin_stack(const std::string& role, const Message& line);
  void take_values(const Message& line);
  void quote(const Message& line);

  std::shared_ptr<Splat> open_;
  std::shared_ptr<Splat> begun_;
  std::shared_ptr<Splat> last_oops_;
  Time last_line_{};
  Time last_of_oops_{};
  std::vector<Message> before_;  // parts that may come ahead of a splat's first line
  bool after_cut_ = false;
  // Where frames go: to the task's own stack, to the last of the others, or nowhere.
  enum class Into { own, other, nothing } into_ = Into::own;
  bool traced_ = false;       // the task's own stack has begun
  bool stack_ended_ = false;  // the one that the last frame went to
  Splat::Lock::Role lock_role_ = Splat::Lock::Role::listed;
  uint32_t lock_holder_ = 0;
};

}  // namespace rdmatrace
