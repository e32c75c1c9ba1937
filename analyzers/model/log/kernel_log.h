// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <deque>
#include <unordered_map>

#include "analyzers/model/signal.h"
#include "analyzers/model/types.h"
#include "logs/message.h"

namespace rdmatrace {

// A line of the kernel log, with what the probes knew at that moment.
struct LogLine : Message {
  // What it is about, where its words tell.
  struct Objects {
    QpPtr qp = {};
    QpLifePtr life = {};
    SessionPtr session = {};
  };

  bool beside_probes = false;  // it is not of a log alone, nor of a console behind the trace's end
  bool in_teardown = false;    // one that somebody had asked for
  std::shared_ptr<const Objects> objects = {};

  QpPtr qp() const { return objects ? objects->qp : nullptr; }
  QpLifePtr life() const { return objects ? objects->life : nullptr; }
  SessionPtr known_session() const { return objects ? objects->session : nullptr; }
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

  // What the times of the present line are worth.
  const Message::Stamp& stamp() const { return stamp_; }
  // The session's recoveries that were logged since then have turned out to be part of a teardown.
  void excuse_recovery(Address session, Time since);

  Signal<LogLine> heard;

 private:
  void add(const event::Log& log);
  void note(const event::Setting& setting);
  void place(LogLine& line) const;
  void read_dump(const LogLine& row);
  bool is_of_other_transport(const LogLine& line) const;
  bool is_in_teardown(const LogLine& line) const;
  void share_sense(LogLine& line);
  void make_room();

  const Model& model_;
  std::deque<LogLine> kept_;
  std::unordered_map<size_t, std::shared_ptr<Message::Sense>> senses_;  // by a hash
  Message::Stamp stamp_;
  bool from_text_ = false;
  bool forgot_trouble_ = false;
};

}  // namespace rdmatrace
