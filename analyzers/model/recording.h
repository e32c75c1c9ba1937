// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <set>
#include <string>

#include "analyzers/model/feed.h"

namespace rdmatrace {

// What the trace says of itself: the machine, the probes, and what was lost.
class Recording {
 public:
  struct Machine {
    std::string release;
    std::string arch;
    std::string command;
    uint32_t page_size = 0;
    uint32_t cpus = 0;
    uint64_t taint = 0;
    std::string host = {};
  };
  struct Symbol {
    std::string name;
    std::string module;
  };
  struct Probe {
    uint32_t state;
    uint32_t symbol;
    std::string reason;
  };
  struct Loss {
    uint64_t count = 0;
    Time last{};
  };
  using Losses = std::map<std::pair<Hook, uint32_t>, Loss>;  // by hook and cause
  using Settings = std::map<std::string, std::map<std::string, std::string>>;

  explicit Recording(Feed& feed);

  const Machine& machine() const { return machine_; }
  const Symbol& symbol(uint32_t id) const;
  // Null if the trace knows nothing of it. A probe that was ever unavailable stays so.
  const Probe* probe(Hook hook) const;
  bool is_light() const { return light_; }
  // Its function may have run, and --light had no probe on it.
  bool leaves_out(Hook hook) const;
  // Of each module that --pin-modules was tried on: "yes", or why it stayed on kprobes.
  std::map<std::string, std::string> pinning() const;
  const Losses& losses() const { return losses_; }
  bool lost_since(Hook hook, Time since) const;
  uint64_t suppressed(Hook hook) const;
  const Settings& settings() const { return settings_; }
  std::string setting(const std::string& scope, const std::string& key) const;
  // It is a kernel log that was read as text, and no trace.
  bool is_log() const { return settings_.contains("log"); }
  // Where a console's lines go on alone; nothing if none was added.
  std::optional<Time> trace_end() const;
  const std::optional<event::End>& end() const { return end_; }
  // The events that were left out on purpose, by the reason.
  const std::map<uint32_t, uint64_t>& cuts() const { return cuts_; }
  // The kinds that had a finding which --max-size had no room for.
  const std::set<std::string>& unkept() const { return unkept_; }

 private:
  Machine machine_;
  bool light_ = false;
  std::map<uint32_t, Symbol> symbols_;
  std::map<Hook, Probe> probes_;
  Losses losses_;
  std::map<Hook, uint64_t> suppressed_;
  Settings settings_;
  std::optional<event::End> end_;
  std::map<uint32_t, uint64_t> cuts_;
  std::set<std::string> unkept_;
};

}  // namespace rdmatrace
