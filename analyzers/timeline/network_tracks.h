// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/model/model.h"
#include "analyzers/timeline/timeline.h"

namespace rdmatrace {

// The ports and interfaces that were ever down, and the counters of trouble that rose.
class NetworkTracks {
 public:
  explicit NetworkTracks(Model& model);
  NetworkTracks(const NetworkTracks&) = delete;
  NetworkTracks& operator=(const NetworkTracks&) = delete;

  std::vector<Track> finish() const;

 private:
  void note(const std::string& device, const std::string& name, bool up);

  const Model& model_;
  std::map<std::pair<std::string, std::string>, std::vector<Track::Stretch>> outages_;
};

}  // namespace rdmatrace
