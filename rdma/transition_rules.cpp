// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "rdma/transition_rules.h"

#include <array>

#include "rdma/constants.h"

namespace rdmatrace {
namespace {

using namespace kernel;  // NOLINT(google-build-using-namespace): the table is about these

struct Row {
  uint32_t from;
  uint32_t to;
  // For RC, UC and UD.
  std::array<uint32_t, 3> required;
  std::array<uint32_t, 3> optional;
};

constexpr uint32_t kPath = kAttrAv | kAttrMtu | kAttrDestQpn | kAttrRqPsn;
constexpr uint32_t kReliability = kAttrTimeout | kAttrRetryCount | kAttrRnrRetry | kAttrReads;
constexpr uint32_t kRunning = kAttrCurrent | kAttrAltPath | kAttrAccess | kAttrMigration;
constexpr uint32_t kDrained = kAttrAv | kAttrAltPath | kAttrAccess | kAttrPkey | kAttrMigration;
constexpr std::array<uint32_t, 3> kSetUp{kAttrPkey | kAttrPort | kAttrAccess,
                                         kAttrPkey | kAttrPort | kAttrAccess,
                                         kAttrPkey | kAttrPort | kAttrQkey};
constexpr std::array<uint32_t, 3> kWhileRunning{kRunning | kAttrRnrTimer, kRunning,
                                                kAttrCurrent | kAttrQkey};

constexpr std::array<Row, 9> kRows{{
    {kReset, kInit, kSetUp, {}},
    {kInit, kInit, {}, kSetUp},
    {kInit,
     kRtr,
     {kPath | kAttrDestReads | kAttrRnrTimer, kPath, 0},
     {kAttrAltPath | kAttrAccess | kAttrPkey, kAttrAltPath | kAttrAccess | kAttrPkey,
      kAttrPkey | kAttrQkey}},
    {kRtr, kRts, {kReliability | kAttrSqPsn, kAttrSqPsn, kAttrSqPsn}, kWhileRunning},
    {kRts, kRts, {}, kWhileRunning},
    {kRts, kSqd, {}, {kAttrSqdNotify, kAttrSqdNotify, kAttrSqdNotify}},
    {kSqd, kRts, {}, kWhileRunning},
    {kSqd,
     kSqd,
     {},
     {kDrained | kReliability | kAttrPort | kAttrDestReads | kAttrRnrTimer, kDrained,
      kAttrPkey | kAttrQkey}},
    {kSqe, kRts, {}, {0, kAttrCurrent | kAttrAccess, kAttrCurrent | kAttrQkey}},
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
