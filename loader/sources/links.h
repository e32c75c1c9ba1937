// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <tuple>

#include "base/files.h"
#include "loader/probes/accounting.h"

namespace rdmatrace {

// Changes of the network interfaces and their addresses, from now on. Not every driver tells the
// RDMA core of a lost carrier, and none tells it which address went.
class LinkWatch {
 public:
  explicit LinkWatch(Post post);

  int fd() const { return socket_.get(); }
  void drain();

 private:
  void note_state(std::string_view state);
  void read_link(std::string_view message, bool present);
  void read_address(std::string_view message, bool present);

  Post post_;
  Fd socket_;
  std::map<int, std::tuple<uint32_t, bool, bool>> links_;  // the MTU, up and carrier, by index
};

}  // namespace rdmatrace
