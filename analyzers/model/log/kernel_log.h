// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <deque>

#include "analyzers/model/signal.h"
#include "analyzers/model/types.h"
#include "logs/message.h"

namespace rdmatrace {

// A line of the kernel log, with what the probes knew at that moment.
struct LogLine : Message {
  bool beside_probes = false;  // it is not of a log alone, nor of a console behind the trace's end
  // What it is about, where its words tell.
  QpPtr qp = {};
  QpLifePtr life = {};
  SessionPtr known_session = {};
  bool in_teardown = false;  // one that somebody had asked for
};

struct Model;

class LogLines {
 public:
  // It uses only the parts of the model that are declared before it.
  explicit LogLines(Model& model);

  // The recent lines of the RDMA and storage stack in that time, for as long as it returns true.
  void visit(Time from, Time to, const std::function<bool(const LogLine&)>& visitor) const;
  // Of a log or a console, these include every line that we know.
  const std::deque<LogLine>& all() const { return kept_; }
  // Some that told of trouble had to go.
  bool forgot_trouble() const { return forgot_trouble_; }

  Signal<LogLine> heard;

 private:
  void add(const event::Log& log);
  void note(const event::Setting& setting);
  void place(LogLine& line) const;
  void read_dump(const LogLine& row);
  bool is_of_other_transport(const LogLine& line) const;
  bool is_in_teardown(const LogLine& line) const;
  void make_room();

  const Model& model_;
  std::deque<LogLine> kept_;
  Message::Stamp stamp_;
  bool from_text_ = false;
  bool forgot_trouble_ = false;
};

}  // namespace rdmatrace
