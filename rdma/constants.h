// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The kernel's constants that the model and the checks reason with. They are part of its ABI, or
// have not changed since 5.10.
#pragma once

#include <cstdint>

namespace rdmatrace::kernel {

// Not from <cerrno>: the analyzing machine may number them differently.
enum Errno : int {
  kEio = -5,
  kEnxio = -6,
  kEnomem = -12,
  kEbusy = -16,
  kEacces = -13,
  kEnodev = -19,
  kEinval = -22,
  kEnospc = -28,
  kEnolink = -67,
  kEopnotsupp = -95,
  kEaddrinuse = -98,
  kEaddrnotavail = -99,
  kEnetunreach = -101,
  kEhostunreach = -113,
  kExdev = -18,
  kEconnreset = -104,
  kEtimedout = -110,
  kEconnaborted = -103,
  kEconnrefused = -111,
  kErestartsys = -512,
  kEcanceled = -125,
};

enum QpState : uint32_t { kReset, kInit, kRtr, kRts, kSqd, kSqe, kErr };
enum QpType : uint32_t { kSmi, kGsi, kRc, kUc, kUd };
enum QpAttribute : uint32_t {
  kAttrState = 1U << 0,
  kAttrCurrent = 1U << 1,
  kAttrSqdNotify = 1U << 2,
  kAttrAccess = 1U << 3,
  kAttrPkey = 1U << 4,
  kAttrPort = 1U << 5,
  kAttrQkey = 1U << 6,
  kAttrAv = 1U << 7,
  kAttrMtu = 1U << 8,
  kAttrTimeout = 1U << 9,
  kAttrRetryCount = 1U << 10,
  kAttrRnrRetry = 1U << 11,
  kAttrRqPsn = 1U << 12,
  kAttrReads = 1U << 13,
  kAttrAltPath = 1U << 14,
  kAttrRnrTimer = 1U << 15,
  kAttrSqPsn = 1U << 16,
  kAttrDestReads = 1U << 17,
  kAttrMigration = 1U << 18,
  kAttrDestQpn = 1U << 20,
  kAttrRateLimit = 1U << 25,
};
enum Access : uint32_t { kLocalWrite = 1, kRemoteWrite = 2, kRemoteRead = 4, kRemoteAtomic = 8 };
enum Rereg : uint32_t { kReregTranslation = 1, kReregPd = 2, kReregAccess = 4 };
enum MrType : uint32_t { kMemReg = 0, kUserMr = 3 };
enum WrOpcode : uint32_t { kWrite = 0, kWriteWithImm = 1, kRead = 4, kLocalInv = 7, kRegMr = 32 };

enum WcStatus : uint32_t {
  kSuccess = 0,
  kLocalLength = 1,
  kLocalQpOperation = 2,
  kLocalProtection = 4,
  kFlush = 5,
  kBindError = 6,
  kRemoteInvalidRequest = 9,
  kRemoteAccess = 10,
  kRemoteOperation = 11,
  kRetriesExceeded = 12,
  kRnrRetriesExceeded = 13,
};

enum CmEvent : uint32_t {
  kAddrError = 1,
  kRouteError = 3,
  kConnectRequest = 4,
  kConnectResponse = 5,
  kConnectError = 6,
  kUnreachable = 7,
  kRejected = 8,
  kEstablished = 9,
  kDisconnected = 10,
  kDeviceRemoval = 11,
};

enum AsyncEvent : uint32_t {
  kCqError = 0,
  kQpFatal = 1,
  kQpRequestError = 2,
  kQpAccessError = 3,
  kDeviceFatal = 8,
  kPortActive = 9,
  kPortError = 10,
  kSrqError = 14,
};

constexpr bool is_qp_error(int64_t event) { return event >= kQpFatal && event <= kQpAccessError; }

enum RejectReason : int {
  kNoListener = 8,
  kStaleConnection = 10,
  kCmRedirect = 24,
  kPortRedirect = 25
};

constexpr uint32_t kNodeIwarp = 4;
constexpr uint32_t kNakAccess = 0x62;

}  // namespace rdmatrace::kernel
