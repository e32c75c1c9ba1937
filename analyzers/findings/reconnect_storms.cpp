// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/reconnect_storms.h"

#include <fmt/format.h>

#include "analyzers/findings/phrases.h"

namespace rdmatrace {

using namespace std::chrono_literals;

ReconnectStorms::ReconnectStorms(Model& model) : model_(model), storms_(model, explain) {
  model.operations.on_end([this](const OperationPtr& operation) {
    const SessionPtr& session = operation->session;
    if (operation->kind == Operation::Kind::reconnect && session &&
        session->last_live >= operation->begin)
      note(*operation);
  });
  model.sessions.closed.listen([this](const SessionPtr& session) { runs_.erase(session->serial); });
  model.feed.on_gap([this](const event::Cut&) { runs_.clear(); });
}

void ReconnectStorms::note(const Operation& reconnect) {
  constexpr uint64_t kStorm = 5;
  std::shared_ptr<Run>& run = runs_[reconnect.session->serial];
  // Somebody who takes a target away on purpose expects a reconnect.
  if (!run || reconnect.begin - run->last > 15s || model_.operations.removal_since(run->last))
    run = std::make_shared<Run>(Run{reconnect.session, reconnect.begin, reconnect.begin});
  run->last = *reconnect.end;
  if (++run->reconnects == kStorm) storms_.add({run});
}

void ReconnectStorms::explain(Conclusion& conclusion, const Storm& storm) {
  const Run& run = *storm.run;
  const Session& session = *run.session;
  Finding& finding =
      conclusion.add(fmt::format("{} reconnected {} in {}", session.name,
                                 counted(run.reconnects, "time"), time_text(run.last - run.begin)),
                     run.begin, run.last, session.born);
  finding.severity = Severity::warning;
  finding.depth = Depth::aftermath;
  finding.signature = "storm " + std::string(session.protocol->name);
  finding.facts = {
      {"stage", "reconnect-storm"}, {"controller", session.name}, {"reconnects", run.reconnects}};
  link_to(finding, session);
  if (const auto describe = session.protocol->describe_session)
    describe(finding, conclusion.model(), session);
  finding.say("Each connection was set up, and soon ended again.");
  finding.advice = "look at why the target hangs up, in its log or its trace.";
  conclusion.quote_log(finding);
}

}  // namespace rdmatrace
