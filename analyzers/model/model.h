// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/model/activity.h"
#include "analyzers/model/adapters/access_errors.h"
#include "analyzers/model/adapters/firmware.h"
#include "analyzers/model/backing_devices.h"
#include "analyzers/model/connections.h"
#include "analyzers/model/keys.h"
#include "analyzers/model/network/resends.h"
#include "analyzers/model/operations.h"
#include "analyzers/model/qp_health.h"
#include "analyzers/model/splats/splats.h"
#include "analyzers/model/test_runs.h"
#include "analyzers/model/traffic/traffic.h"
#include "analyzers/model/watchdog.h"

namespace rdmatrace {

// All that one trace tells. It sees nothing but recorded events, so it is the same live and later.
// The parts hear of an event in the order of their declaration, then the protocols, then the
// checks.
struct Model {
  Model();
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  void push(Event event);
  Duration span() const { return feed.now() - start; }

  Feed feed;
  Recording recording{feed};
  TestRuns tests{feed};
  Objects objects{feed};
  Sessions sessions{feed, objects};
  Connections connections{feed, objects};
  Keys keys{feed, objects};
  Firmware firmware{feed, objects};
  Operations operations{*this};
  Activity activity{feed, objects, sessions};
  QpHealth health{feed, recording, objects};
  BackingDevices backing;
  LogLines log{*this};
  Watchdog watchdog{feed, recording, log, sessions, objects};
  AccessErrors access_errors{feed, objects, keys, watchdog};
  Counters counters{feed, recording, objects};
  Routes routes{feed, objects, watchdog};
  Resends resends{feed, objects, routes, watchdog};
  Traffic traffic{feed, objects};
  Lives lives{feed, objects, sessions};
  SourceLines sources{feed, recording};
  Splats splats{feed, recording, log, lives, sources};
  Time start{};
  uint64_t events = 0;
};

}  // namespace rdmatrace
