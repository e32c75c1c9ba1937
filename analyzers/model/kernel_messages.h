// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "analyzers/model/feed.h"

namespace rdmatrace {

struct Message {
  enum class Kind {
    other,
    test_start,
    keep_alive_expired,
    bogus_invalidation,
    hung_task,
    oops,
    oops_end
  };

  Kind kind = Kind::other;
  Time time{};
  uint64_t log_time_ns = 0;
  unsigned level = 0;
  std::string text;
  std::map<std::string, std::string> values;

  // As dmesg prints it.
  std::string quoted() const;
  std::string value(const std::string& name) const;
};

// Fills in `kind` and `values` from the table of lines that we know.
void recognize(Message& message);

// The kernel log.
class KernelMessages {
 public:
  using Handler = std::function<void(const Message&)>;

  explicit KernelMessages(Feed& feed);

  void on_message(Handler handler) { handlers_.push_back(std::move(handler)); }
  // The recent lines of the RDMA and storage stack in that time.
  std::vector<const Message*> between(Time from, Time to) const;
  

 private:
  void add(const event::Log& log);

  std::vector<Handler> handlers_;
  std::deque<Message> kept_;
  
};

}  // namespace rdmatrace
