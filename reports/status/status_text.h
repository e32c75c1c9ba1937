// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/status/status.h"

namespace rdmatrace {

struct StatusView {
  enum class Order { name, requests, bytes, open, oldest, latency };
  static constexpr size_t kOrders = 6;

  Order order = Order::name;
  std::string filter = {};  // only the queues that have it in a name, a state or a device
  size_t width = 80;
  size_t height = SIZE_MAX;
  size_t first_row = 0;  // of the sessions and queues, if they do not all fit
};

std::string_view order_name(StatusView::Order order);

// Plain ASCII, within the view's width and height. It moves `first_row` back if that is too far.
std::vector<std::string> status_lines(const Status& status, StatusView& view);
std::string status_text(const Status& status);

}  // namespace rdmatrace
