// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "rdma/completion_status.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <map>

#include "base/strings.h"
#include "rdma/constants.h"

namespace rdmatrace {

const StatusMeaning* meaning_of_status(int64_t status) {
  static const std::map<int64_t, StatusMeaning> meanings{
      {kernel::kLocalLength,
       {"local-length", "the message is longer than the QP, the port or the receive allows",
        "check the lengths on both sides."}},
      {kernel::kLocalQpOperation,
       {"local-qp-operation",
        "the QP could not carry out the request. Some drivers also say this of a receive that is "
        "too short",
        "check the request against the QP's limits, and the sizes of the receives."}},
      {kernel::kLocalProtection,
       {"local-protection", "a local buffer is not covered by its lkey, or lacks the right",
        "check each SGE's address, length and lkey, the MR's PD, and any IOMMU fault in the log."}},
      {kernel::kBindError,
       {"bind-failed", "a memory window or a fast registration could not be set up",
        "check the MR's MW_BIND right and the window's range, and that each registration follows "
        "an invalidation."}},
      {kernel::kRemoteInvalidRequest,
       {"remote-invalid-request",
        "the peer refused the request: too long for its receive, or an operation that its QP does "
        "not allow",
        "check the peer's receive sizes and its QP's access flags."}},
      {kernel::kRemoteAccess,
       {"remote-access", "the peer refused the key, its rights or the range",
        "check the key, the address and the length that the peer handed out."}},
      {kernel::kRemoteOperation,
       {"remote-operation",
        "the peer could not carry out the request, as when its own receive has a bad lkey",
        "look at the peer's completions."}},
      {kernel::kRetriesExceeded,
       {"retries-exceeded", "the peer's QP never answered, and the retries ran out",
        "check that the peer's QP still exists and is in RTR or RTS, then the network."}},
      {kernel::kRnrRetriesExceeded,
       {"receiver-not-ready", "the peer had no receive posted, and the retries ran out",
        "post receives before the peer sends, or set rnr_retry to 7 (no limit)."}}};
  const auto found = meanings.find(status);
  return found == meanings.end() ? nullptr : &found->second;
}

std::optional<int> status_named(std::string_view text) {
  static const auto names = split(
      "success|local length error|local QP operation error|local EE context operation error|"
      "local protection error|WR flushed|memory bind operation error|bad response error|"
      "local access error|remote invalid request error|remote access error|remote operation error|"
      "transport retry counter exceeded|RNR retry counter exceeded",
      "|");
  const auto found = std::find_if(names.begin(), names.end(),
                                  [&](std::string_view name) { return text.starts_with(name); });
  return found == names.end() ? std::nullopt
                              : std::optional(static_cast<int>(found - names.begin()));
}

bool is_answer_of_peer(int64_t status) {
  return status >= kernel::kRemoteInvalidRequest && status <= kernel::kRnrRetriesExceeded;
}

// RFC 5040, section 7.2.
std::string terminate_text(int64_t layer, int64_t type, int64_t code) {
  static const std::map<std::array<int64_t, 3>, std::string> texts{
      {{0, 1, 0}, "an invalid key"},
      {{1, 1, 0}, "an invalid key"},
      {{0, 1, 1}, "an access out of bounds"},
      {{1, 1, 1}, "an access out of bounds"},
      {{0, 1, 2}, "an access without the right"},
      {{0, 1, 3}, "a key of another PD"},
      {{1, 1, 2}, "a key of another PD"},
      {{0, 1, 9}, "a key that cannot be invalidated"},
      {{0, 2, 9}, "a key that cannot be invalidated"},
      {{1, 2, 2}, "a send with no receive posted"},
      {{1, 2, 5}, "a send too long for its receive"}};
  const auto found = texts.find({layer, type, code});
  return found != texts.end()
             ? found->second
             : fmt::format("an error of layer {}, type {}, code {}", layer, type, code);
}

const StatusMeaning* meaning_of_terminate(int64_t layer, int64_t type, int64_t code) {
  static const StatusMeaning none{"receiver-not-ready",
                                  "no receive was posted, and iWARP does not try again",
                                  "post receives before the peer sends."};
  static const StatusMeaning short_one{"receive-too-short",
                                       "the receive is too short for the message",
                                       "post receives as large as the largest message."};
  return layer != 1 || type != 2 ? nullptr : code == 2 ? &none : code == 5 ? &short_one : nullptr;
}

}  // namespace rdmatrace
