// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the numbers in a refused connection mean.
#pragma once

#include <optional>
#include <span>
#include <string>

namespace rdmatrace {

// A status of the IB CM (also RoCE's) if positive, an errno of the iWARP CM if negative.
std::string reject_reason_text(int status);

struct ConsumerReject {
  std::string protocol;  // "nvme" or "srp"
  uint32_t status;
  std::string text;
};

// The reason that the consumer named by `owner` has put into a reject's private data.
std::optional<ConsumerReject> decode_reject_data(std::string_view owner,
                                                 std::span<const uint8_t> data);

// An NVMe completion status as the kernel returns it, with its flags.
std::string nvme_status_text(int status);

}  // namespace rdmatrace
