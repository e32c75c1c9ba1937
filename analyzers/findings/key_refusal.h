// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Why the driver refused a remote key. Two checks share this, so that each refusal has exactly one.
#pragma once

#include <optional>

#include "analyzers/findings/incidents.h"

namespace rdmatrace {

struct KeyRefusal {
  enum class Why {
    // The key was good once, or was handed out too early.
    deregistered,
    replaced,
    invalidated,
    reregistered,
    rights_changed,
    pd_changed,
    range_changed,
    zero,
    // It never allowed this access.
    rights,
    bounds,
    pd,
    unknown_key,
    // We cannot tell.
    forgotten,
    unexplained,
  };

  event::Nak nak;
  Why why;
  QpPtr qp;
  QpLifePtr life;
  QpPtr requester;  // if it is on this machine
  QpLifePtr requester_life;
  std::string_view operation;
  uint32_t needed_right = 0;  // or, if the operation is unknown, all that the key lacks
  uint64_t length = 0;
  std::optional<Mr> mr;  // as it was at that moment
  std::optional<Mr> successor;
  std::optional<Rereg> rereg;
  std::vector<event::KeyStep> steps;
  bool on_adapter = false;  // `nak` is put together from the request and the key's history
  bool inferred = false;    // from less than the packet, or without the key's history

  bool is_stale() const { return why <= Why::zero; }
};

void on_key_refusal(Model& model, const std::function<void(KeyRefusal)>& handler);

// The same for an adapter's refusal. Nothing unless a trace has the request, and the key is of the
// kernel's.
std::optional<KeyRefusal> judge_access_error(const Conclusion& conclusion,
                                             const AccessError& error);
// Null if no trace has it.
const RefusedRequest* request_behind(const Conclusion& conclusion, const AccessError& error);

// Says what both kinds need of the trace.
void needs_refused_keys(Conclusion& conclusion);

// The finding, with all that both kinds have in common.
Finding& add_refusal(Conclusion& conclusion, const KeyRefusal& refusal, std::string title,
                     std::string_view reason);

}  // namespace rdmatrace
