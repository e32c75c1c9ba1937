// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "rdma/reject_reasons.h"

#include "base/text.h"
#include "rdma/constants.h"

namespace rdmatrace {

std::string reject_reason_text(int status) {
  if (status == kernel::kEconnrefused) return "nobody listens on that port, or the peer refused";
  if (status == kernel::kEconnreset) return "the peer closed the connection during the handshake";
  if (status == kernel::kEtimedout) return "the peer did not answer";
  if (status < 0) return errno_name(status);
  return nth_name(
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

}  // namespace rdmatrace
