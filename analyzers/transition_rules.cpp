// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/transition_rules.h"

#include <array>

#include "analyzers/model/kernel.h"

namespace rdmatrace {
namespace {

enum Attribute : uint32_t {
  kCurrent = 1U << 1,
  kSqdNotify = 1U << 2,
  kAccess = 1U << 3,
  kPkey = 1U << 4,
  kPort = 1U << 5,
  kQkey = 1U << 6,
  kAv = 1U << 7,
  kMtu = 1U << 8,
  kTimeout = 1U << 9,
  kRetry = 1U << 10,
  kRnrRetry = 1U << 11,
  kRqPsn = 1U << 12,
  kReads = 1U << 13,
  kAltPath = 1U << 14,
  kRnrTimer = 1U << 15,
  kSqPsn = 1U << 16,
  kDestReads = 1U << 17,
  kMigration = 1U << 18,
  kDestQpn = 1U << 20,
};

struct Row {
  uint32_t from;
  uint32_t to;
  // For RC, UC and UD.
  std::array<uint32_t, 3> required;
  std::array<uint32_t, 3> optional;
};

constexpr uint32_t kPath = kAv | kMtu | kDestQpn | kRqPsn;
constexpr uint32_t kReliability = kTimeout | kRetry | kRnrRetry | kReads;
constexpr uint32_t kRunning = kCurrent | kAltPath | kAccess | kMigration;
constexpr uint32_t kDrained = kAv | kAltPath | kAccess | kPkey | kMigration;
constexpr std::array<uint32_t, 3> kSetUp{kPkey | kPort | kAccess, kPkey | kPort | kAccess,
                                         kPkey | kPort | kQkey};
constexpr std::array<uint32_t, 3> kWhileRunning{kRunning | kRnrTimer, kRunning, kCurrent | kQkey};

using namespace kernel;  // NOLINT(google-build-using-namespace): the table is about these
constexpr std::array<Row, 9> kRows{{
    {kReset, kInit, kSetUp, {}},
    {kInit, kInit, {}, kSetUp},
    {kInit,
     kRtr,
     {kPath | kDestReads | kRnrTimer, kPath, 0},
     {kAltPath | kAccess | kPkey, kAltPath | kAccess | kPkey, kPkey | kQkey}},
    {kRtr, kRts, {kReliability | kSqPsn, kSqPsn, kSqPsn}, kWhileRunning},
    {kRts, kRts, {}, kWhileRunning},
    {kRts, kSqd, {}, {kSqdNotify, kSqdNotify, kSqdNotify}},
    {kSqd, kRts, {}, kWhileRunning},
    {kSqd,
     kSqd,
     {},
     {kDrained | kReliability | kPort | kDestReads | kRnrTimer, kDrained, kPkey | kQkey}},
    {kSqe, kRts, {}, {0, kCurrent | kAccess, kCurrent | kQkey}},
}};

}  // namespace

std::optional<TransitionRule> transition_rule(uint32_t qp_type, uint32_t from, uint32_t to) {
  if (qp_type < kRc || qp_type > kUd) return std::nullopt;
  if (to == kReset || (to == kErr && from != kReset)) return TransitionRule{true};
  for (const Row& row : kRows) {
    if (row.from == from && row.to == to)
      return TransitionRule{true, row.required[qp_type - kRc], row.optional[qp_type - kRc]};
  }
  return TransitionRule{};
}

}  // namespace rdmatrace
