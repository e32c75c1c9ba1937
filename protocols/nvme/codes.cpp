// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the numbers of the NVMe specifications mean.
#include <fmt/format.h>

#include "base/text.h"
#include "protocols/nvme/nvme.h"

namespace rdmatrace::nvme {
namespace {

// The bits above are flags.
constexpr int kStatusMask = 0x7ff;
constexpr int kInvalidHost = 0x184;
constexpr int kAuthenticationRequired = 0x191;

}  // namespace

std::string command_text(uint32_t qid, uint32_t opcode, std::optional<uint32_t> fabrics_type) {
  using Names = std::map<uint32_t, std::string>;
  static const Names fabrics{{0, "Property Set"},
                             {1, "Connect"},
                             {4, "Property Get"},
                             {5, "Authentication Send"},
                             {6, "Authentication Receive"}};
  static const Names admin{
      {2, "Get Log Page"}, {6, "Identify"}, {9, "Set Features"}, {0x18, "Keep Alive"}};
  static const Names io{
      {0, "Flush"}, {1, "Write"}, {2, "Read"}, {8, "Write Zeroes"}, {9, "Dataset Management"}};
  const bool of_fabrics = opcode == kFabricsOpcode && fabrics_type;
  const Names& names = of_fabrics ? fabrics : qid == 0 ? admin : io;
  const auto found = names.find(of_fabrics ? *fabrics_type : opcode);
  return found == names.end() ? "command " + hex(opcode) : found->second;
}

std::string status_text(int status) {
  static const std::map<int, std::string_view> names{
      {0x002, "invalid field"},
      {0x006, "internal error"},
      {0x00c, "command sequence error"},
      {0x180, "incompatible connect format"},
      {0x181, "controller busy"},
      {0x182, "invalid connect parameter"},
      {0x183, "restart discovery"},
      {kInvalidHost, "host not allowed"},
      {kAuthenticationRequired, "authentication required"},
      {0x370, "host path error"},
      {0x371, "aborted by the host"}};
  const auto name = names.find(status & kStatusMask);
  return fmt::format("NVMe status {} ({}{})", status, hex(status),
                     name == names.end() ? "" : fmt::format(", {}", name->second));
}

std::optional<uint32_t> read_reject(std::span<const uint8_t> data) {
  if (data.size() < 4 || data[0] != 0 || data[1] != 0) return std::nullopt;
  const uint32_t status = data[2] | data[3] << 8;
  return status == 0 ? std::nullopt : std::optional(status);
}

LoginReject explain_reject(uint32_t status) {
  constexpr uint32_t kNoResources = 6;
  return {
      "nvme", status, std::to_string(status),
      nth_name("invalid length|invalid record format|invalid queue id|invalid host SQ size|"
               "invalid host RQ size|no resources|invalid IRD|invalid ORD|invalid controller id",
               1, status),
      status == kNoResources};
}

bool is_refusal_by_policy(int result) {
  constexpr int kEnokey = -126;
  constexpr int kEkeyrejected = -129;
  const int status = result > 0 ? result & kStatusMask : result;
  return status == kEnokey || status == kEkeyrejected || status == kInvalidHost ||
         status == kAuthenticationRequired;
}

bool forbids_retry(int result) {
  constexpr int kDoNotRetry = 0x4000;
  return result > 0 && (result & kDoNotRetry) != 0;
}

}  // namespace rdmatrace::nvme
