// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "traces/events/event.h"

namespace rdmatrace {

// What one loaded BPF object was made for.
struct Origin {
  std::string module;  // whose types it reads
  std::string build_id;
  std::array<uint32_t, kHookCount> symbols{};
};

// The kernel arms old programs on a rebuilt module too, and they would read it with old offsets.
// So an object's events count only while the loaded build is the one that it was made for.
class ModuleTrust {
 public:
  // These two may be called from any thread. Returns the id that the object's events carry.
  uint32_t reserve_id();
  void publish(uint32_t id, Origin origin);

  // These two are called in the order of the events.
  void module_loaded(const std::string& module, const std::string& build_id);
  // Null if the events must be dropped.
  const Origin* trusted(uint32_t id);

 private:
  struct Known {
    std::shared_ptr<const Origin> origin;
    bool trusted = false;
  };

  bool matches(const Origin& origin) const;

  std::mutex mutex_;
  std::vector<std::shared_ptr<const Origin>> published_;
  std::vector<Known> known_;
  std::map<std::string, std::string> loaded_;
};

}  // namespace rdmatrace
