// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/coverage.h"
#include "analyzers/findings/links.h"
#include "analyzers/findings/scene.h"

namespace rdmatrace {

// Another trace that shares connections with ours, or ours itself.
struct Side {
  const Model& model;
  std::string label;  // "FILE: " if there are several traces
  Duration shift;     // add it to our times to get theirs
  Duration uncertainty;
};

// A trace's log as the checks read it.
struct LogReading {
  std::deque<Episode> episodes = {};
  bool names_rdma = true;  // else it may be of another transport
};

LogReading read_log(const Model& model);
bool log_names_rdma(const Model& model);

// Where one check states its findings on one trace, and what it could not see.
class Conclusion : public Coverage {
 public:
  // Our own trace is the first side.
  Conclusion(std::string kind, const CheckOptions& options, std::vector<Side> sides,
             const LogReading& log);

  const CheckOptions& options() const { return options_; }
  const Model& model() const { return sides_.front().model; }
  const std::vector<Side>& sides() const { return sides_; }
  // The other end is in this trace, or in one that came with it.
  bool sees_peer(const Connection* connection) const;

  // `born`: when the objects were made, which decides the test. The result lasts until the next.
  Finding& add(std::string title, Time begin, Time end, std::optional<Time> born = {});
  // With the facts, links and quotes of the scene; recovered if that lies in a teardown.
  Finding& add(std::string title, const Scene& scene);
  // Adds the repeats that the probe only counted to the last finding.
  void count_unseen(Hook hook);
  // Quotes the kernel's complaints from around the finding's time.
  void quote_log(Finding& finding, Duration after = std::chrono::milliseconds(500)) const;

  // A check reads the log after it has told of what its probes saw. A line that is about one of
  // those findings is the same incident; any other is one of its own.
  const std::deque<Episode>& episodes();
  void reads_log() { reads_log_ = true; }  // in a way of its own
  bool is_told(const LogLine& line);
  // Of each episode the first line of that kind, unless it is told.
  std::vector<Scene> only_logged(Message::Kind kind);
  bool was_logged(Message::Kind kind, Time time) const;
  bool names_rdma() const { return log_.names_rdma; }

  size_t size() const { return findings_.size(); }
  Finding& at(size_t index) { return findings_[index]; }
  std::vector<Finding> take_findings();
  std::string reason_not_checked() const;

 private:
  struct Told {
    Time begin;
    Time latest_end;  // of this finding and all earlier ones
    size_t finding;
  };

  void fold_last_of_log();

  std::string kind_;
  const CheckOptions& options_;
  std::vector<Side> sides_;
  const LogReading& log_;
  std::vector<Finding> findings_;
  bool reads_log_ = false;
  std::optional<std::vector<Told>> told_;
  size_t logged_ = 0;
  bool last_is_logged_ = false;
  std::map<std::tuple<std::string, bool, std::optional<size_t>>, size_t> first_logged_;
};

// Subscribes to the model in its constructor.
class Check {
 public:
  virtual ~Check() = default;
  // May be called at any time, and again.
  virtual void conclude(Conclusion& conclusion) const = 0;
};

}  // namespace rdmatrace
