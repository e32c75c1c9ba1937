// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Ports, interfaces, addresses and devices that went away.
#pragma once

#include "analyzers/findings/links.h"
#include "analyzers/model/model.h"

namespace rdmatrace {

struct Outage {
  enum class Of { port, interface, address, device };
  enum class Why { unknown, carrier, taken_down };
  // What is learnt after its beginning.
  struct Course {
    std::optional<Time> end = {};
    bool came_back = false;
    Why why = Why::unknown;
    std::string interface = {};
  };

  Of of;
  Time begin;
  std::string name;  // of the device if it is known; else of the interface or the address
  DevicePtr device = {};
  uint32_t port = 0;  // 0 if unknown
  DeviceUsers users = {};
  std::optional<LogLine> line = {};  // if only that tells of it
  bool inferred = false;             // from the way in which a connect failed
  std::shared_ptr<Course> course = std::make_shared<Course>();
};

// The core's events, the interfaces' and the log's lines may each tell of the same outage.
class Outages {
 public:
  explicit Outages(Model& model);

  Signal<Outage> began;

 private:
  using Key = std::tuple<Outage::Of, std::string, uint32_t>;

  void read_link(const event::Link& link);
  void read_address(const event::IpAddress& address);
  void read_line(const LogLine& line);
  void note_removal(const DevicePtr& device);
  void infer_lost_address(const Call& resolve);
  // The course of the one that is open; null past a limit.
  Outage::Course* begin(Outage outage);
  Outage::Course* begin_at_port(const DevicePtr& device, uint32_t port,
                                std::optional<LogLine> line = {});
  // Port 0 is any.
  void end(Outage::Of of, const std::string& name, uint32_t port = 0, bool came_back = true);

  Model& model_;
  std::map<Key, std::shared_ptr<Outage::Course>> open_;
  OperationPtr last_recovery_;
};

}  // namespace rdmatrace
