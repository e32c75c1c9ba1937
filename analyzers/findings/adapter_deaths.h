// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/incidents.h"

namespace rdmatrace {

// Joins what an event, the driver's lines and its made-up flushes tell of one death of an adapter.
class AdapterDeaths {
 public:
  explicit AdapterDeaths(Model& model);

  void conclude(Conclusion& conclusion) const { deaths_.conclude(conclusion); }

 private:
  struct Death {
    Time begin{};
    std::string name;  // of the device, or else its PCI address
    std::vector<DevicePtr> devices = {};
    std::vector<DeviceUsers> users = {};
    std::vector<LogLine> lines = {};
    bool seen_by_probe = false;
    bool by_event = false;
    std::optional<Time> recovered = {};
  };
  struct Kept {
    std::shared_ptr<const Death> death;
  };

  std::shared_ptr<Death> find_open(std::string_view adapter) const;
  Death& note(std::string_view adapter, const std::vector<DevicePtr>& devices);
  void note_by_probe(const DevicePtr& device, bool by_event);
  void note_recovery(std::string_view adapter);
  void read(const LogLine& line);
  static void explain(Conclusion& conclusion, const Kept& kept);

  const Model& model_;
  Incidents<Kept> deaths_;
  std::map<std::string, std::shared_ptr<Death>, std::less<>> open_;  // by each name that it has
};

}  // namespace rdmatrace
