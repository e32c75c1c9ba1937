// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>
#include <vector>

namespace rdmatrace {

// Tells those who asked, in the order in which they asked.
template <typename T>
class Signal {
 public:
  void listen(std::function<void(const T&)> handler) { handlers_.push_back(std::move(handler)); }
  void operator()(const T& news) const {
    for (const auto& handler : handlers_) handler(news);
  }

 private:
  std::vector<std::function<void(const T&)>> handlers_;
};

}  // namespace rdmatrace
