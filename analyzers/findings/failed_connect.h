// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/conclusion.h"

namespace rdmatrace {

// A connection, or a listener, that could not be set up.
struct FailedConnect {
  enum class Stage {
    address,
    route,
    handshake,
    rejected,
    refused_here,
    local_setup,
    above_rdma,
    listen,
    unknown
  };

  Stage stage;
  Scene scene;
  int status = 0;  // 0 if unknown
  const Protocol* protocol = nullptr;
  std::optional<LoginReject> reject = {};

  // What only a line of the log tells.
  std::string why = {};
  bool passed_on = false;  // the status is what a caller returned, and no reason of the peer's

  // What only the probes do.
  ConnectionPtr connection = {};
  OperationPtr attempt = {};
  std::string step = {};       // the CM event or the function that failed
  bool after_removal = false;  // of a port or a device, since its session last worked
  bool made_up_for = false;    // by a later try
};

// The attempts of an episode that failed: only the first failure of each counts, since the lines
// behind it just pass it on.
std::vector<FailedConnect> logged_connect_failures(const Episode& episode);

void explain_connect(Conclusion& conclusion, const FailedConnect& failure);

}  // namespace rdmatrace
