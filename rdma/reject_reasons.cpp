// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "rdma/reject_reasons.h"

#include <fmt/format.h>

#include <map>

#include "base/strings.h"
#include "rdma/constants.h"
#include "traces/events/names.h"

namespace rdmatrace {
namespace {

// The list is separated by '|', and starts at `first`.
std::string nth(std::string_view list, uint64_t first, uint64_t value) {
  const auto names = split(list, "|");
  return std::string(value >= first && value - first < names.size() ? names[value - first]
                                                                    : "unknown");
}

}  // namespace

std::string reject_reason_text(int status) {
  if (status == kernel::kEconnrefused) return "nobody listens on that port, or the peer refused";
  if (status == kernel::kEconnreset) return "the peer closed the connection during the handshake";
  if (status == kernel::kEtimedout) return "the peer did not answer";
  if (status < 0) return errno_name(status);
  return nth(
      "no QP|no EEC|no resources|timeout|unsupported|invalid communication id|"
      "invalid communication instance|nobody listens on that port|invalid transport type|"
      "stale connection|no such RDC|invalid GID|invalid LID|invalid SL|invalid traffic class|"
      "invalid hop limit|invalid packet rate|invalid alternate GID|invalid alternate LID|"
      "invalid alternate SL|invalid alternate traffic class|invalid alternate hop limit|"
      "invalid alternate packet rate|redirected to another CM and port|redirected to another port|"
      "invalid MTU|too few responder resources|refused by the consumer|invalid RNR retry count|"
      "duplicate local communication id|invalid class version|invalid flow label|"
      "invalid alternate flow label|unknown|vendor option not supported",
      1, status);
}

std::optional<ConsumerReject> decode_reject_data(std::string_view owner,
                                                 std::span<const uint8_t> data) {
  if (owner.starts_with("nvme") && data.size() >= 4 && data[0] == 0 && data[1] == 0) {
    const uint32_t status = data[2] | data[3] << 8;
    if (status == 0) return std::nullopt;
    return ConsumerReject{
        "nvme", status,
        nth("invalid length|invalid record format|invalid queue id|invalid host SQ size|"
            "invalid host RQ size|no resources|invalid IRD|invalid ORD|invalid controller id",
            1, status)};
  }
  constexpr uint8_t kSrpLoginReject = 0xc2;
  if (owner.starts_with("ib_srp") && data.size() >= 8 && data[0] == kSrpLoginReject) {
    const uint32_t reason = uint32_t{data[4]} << 24 | data[5] << 16 | data[6] << 8 | data[7];
    return ConsumerReject{
        "srp", reason,
        nth("unable to establish the channel|insufficient resources|requested IU too long|"
            "unable to associate the channel|unsupported descriptor format|"
            "multiple channels unsupported|channel limit reached, or no ACL for the initiator",
            0x10000, reason)};
  }
  return std::nullopt;
}

std::string nvme_status_text(int status) {
  static const std::map<int, std::string_view> names{
      {0x002, "invalid field"},           {0x006, "internal error"},
      {0x00c, "command sequence error"},  {0x180, "incompatible connect format"},
      {0x181, "controller busy"},         {0x182, "invalid connect parameter"},
      {0x183, "restart discovery"},       {0x184, "host not allowed"},
      {0x191, "authentication required"}, {0x370, "host path error"},
      {0x371, "aborted by the host"}};
  const auto name = names.find(status & 0x7ff);
  return fmt::format("{} ({}{}{})", status, hex(status), name == names.end() ? "" : ", ",
                     name == names.end() ? "" : name->second);
}

}  // namespace rdmatrace
