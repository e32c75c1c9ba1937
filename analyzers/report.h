// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>

#include "analyzers/file_note.h"
#include "analyzers/findings/finding.h"
#include "analyzers/model/recording.h"
#include "analyzers/model/test_runs.h"
#include "analyzers/relating/alignment.h"
#include "analyzers/runs/latency_report.h"

namespace rdmatrace {

struct TraceSummary {
  struct DeviceLine {
    std::string name;
    std::string driver;
    std::string firmware;
    bool operator==(const DeviceLine&) const = default;
  };

  // Who used RDMA.
  struct Active {
    struct User {
      Owner owner;
      uint64_t qps;
    };

    bool known = false;  // the probes that would show it were in place
    std::vector<std::string> devices;
    std::vector<User> consumers;
    std::vector<std::string> sessions;
    uint64_t qps = 0;
    uint64_t sends = 0;
    uint64_t receives = 0;
  };

  std::string file;
  Recording::Machine machine;
  std::vector<DeviceLine> devices;
  Active active = {};
  Duration span{};
  uint64_t events = 0;
  std::map<std::string, uint64_t> losses;  // by cause; 0 where the number is unknown
  std::map<uint32_t, uint64_t> cuts;       // events left out, by rt_cut
  uint64_t unlisted_operations = 0;
  bool ended = false;  // it is not cut off
  std::optional<event::End> end;
  Clock clock;
  bool log_only = false;           // a kernel log, with no trace
  std::vector<std::string> notes;  // sentences on the log that it is, or on the console added to it
  bool light = false;
  std::map<std::string, std::string> pinning = {};  // see Recording::pinning()

  uint64_t lost() const;
  bool is_cut_off() const { return !log_only && (!ended || end->reason == RT_END_DISK_FULL); }
  bool damaged() const { return losses.contains("damaged-file"); }
};

struct CheckResult {
  enum class Status { found, clean, not_checked };
  std::string kind;
  Status status;
  std::string reason;
  // It is not checked, but only because a trace stops short: up to there it is clean.
  bool clean_up_to_cut = false;
  // The kinds of the findings that have it among their consequences.
  std::set<std::string> seen_under = {};
};

struct TestRow {
  using Counts = std::map<std::string, uint64_t>;  // by kind

  size_t trace = 0;
  TestRun run;
  Duration start{};  // since the recording began
  Duration duration{};
  Counts findings;
  Counts known;
  Counts recovered;
};

struct Report {
  std::vector<TraceSummary> traces;
  std::vector<Finding> findings;
  std::vector<Finding> recovered;
  std::vector<Finding> known;  // to the baseline
  std::string test;            // what --test selected
  std::vector<TestRow> tests;  // the failed ones first
  std::vector<CheckResult> checks;
  std::vector<Timing> resets;
  std::vector<Timing> teardowns;  // the other operations
  std::vector<ResetLoop> reset_loops;
  LatencyReport latency;
  std::vector<FileNote> files;
};

}  // namespace rdmatrace
