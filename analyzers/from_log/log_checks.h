// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// What the checks can tell from kernel log lines where no trace stands behind them.
#pragma once

#include "analyzers/findings/conclusion.h"
#include "analyzers/model/episodes.h"
#include "analyzers/runs/reset_loops.h"

namespace rdmatrace {

// For a log, or for the lines that a console has beyond the end of a trace.
class LogChecks {
 public:
  explicit LogChecks(const Model& model);

  void conclude(std::string_view kind, Conclusion& conclusion) const;
  // After folding: adds the aftermath, the mark, and the command that would settle it.
  void complete(Finding& finding) const;
  std::vector<Timing> resets() const;

  // For the halves below.
  const Model& model() const { return model_; }
  const std::deque<Episode>& episodes() const { return episodes_; }
  bool is_beyond_trace(const Message& line) const { return line.time > trace_end_; }
  // The result lasts until the next. Null past the limit of Incidents.
  Finding* add(Conclusion& conclusion, const Episode& episode, const Message& line,
               std::string title) const;

 private:
  const Model& model_;
  Time trace_end_;
  std::deque<Episode> episodes_;
  bool names_rdma_ = false;
};

void mr_pool_failure_in_log(const LogChecks& log, Conclusion& conclusion);
void mr_pool_empty_in_log(const LogChecks& log, Conclusion& conclusion);
void slow_teardown_in_log(const LogChecks& log, Conclusion& conclusion);
void stuck_call_in_log(const LogChecks& log, Conclusion& conclusion);
void command_timeout_in_log(const LogChecks& log, Conclusion& conclusion);
void connect_failed_in_log(const LogChecks& log, Conclusion& conclusion);
void bad_qp_transition_in_log(const LogChecks& log, Conclusion& conclusion);
void post_failed_in_log(const LogChecks& log, Conclusion& conclusion);
void stale_rkey_in_log(const LogChecks& log, Conclusion& conclusion);
void completion_error_in_log(const LogChecks& log, Conclusion& conclusion);
void cq_overflow_in_log(const LogChecks& log, Conclusion& conclusion);

// Nothing unless the log has both ends of a reset, to within a second.
std::optional<Timing> reset_timing(const Episode& episode);
// The number of the episode's lines that are worded like this one.
uint64_t count_like(const Episode& episode, const Message& line);
// "QP 17 on rxe0", "nvme0", "the NVMe target"
std::string place_text(const Episode& episode, const Message& line);
// "ENOMEM (-12)" or "NVMe status 881 (0x371, aborted by the host)"
std::string result_text(int64_t result);

}  // namespace rdmatrace
