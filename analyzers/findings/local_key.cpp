// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/local_key.h"

#include <fmt/format.h>

#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

struct KeyFault {
  std::string_view reason;  // as in the JSON report
  std::string text;         // the end of a sentence about the key
};

// What is wrong with the buffer even while its MR is valid.
std::optional<KeyFault> misfit(const event::LocalKey& e, const Qp& qp, const Mr& mr) {
  if (mr.pd != qp.pd) return KeyFault{"pd", "belongs to another PD than the QP"};
  if (e.iova < mr.iova || e.iova + e.length > mr.iova + mr.length) {
    return KeyFault{"bounds",
                    fmt::format("covers only {} at {}", size_text(mr.length), hex(mr.iova))};
  }
  if (e.written != 0 && mr.access && (*mr.access & kernel::kLocalWrite) == 0)
    return KeyFault{"rights", "lacks the right LOCAL_WRITE"};
  return std::nullopt;
}

// rxe's key is read after the completion, which its owner may have answered by cleaning up.
std::optional<KeyFault> judge_dead_key(const Model& model, const Scene& scene, const Mr& dead) {
  constexpr Duration kLateRead = std::chrono::milliseconds(100);
  std::optional<KeyFault> fault = misfit(*scene.life->local_key, *scene.qp, dead);
  if (dead.died > scene.time) return fault;
  // With --light the failure itself has the time of that read.
  if (fault && model.recording.is_light() && dead.died > scene.time - kLateRead) {
    fault->text += ", and was deregistered at about the time of the failure";
    return fault;
  }
  return KeyFault{"deregistered", "was deregistered " + when_text(model, *dead.died)};
}

// Nothing if this buffer was in order when the request failed.
std::optional<KeyFault> judge_local_key(const Model& model, const Scene& scene) {
  const event::LocalKey& e = *scene.life->local_key;
  if (e.holder == RT_HOLDER_NONE || e.mr_lkey != e.key) {
    if (const MrPtr dead = model.keys.retired(*scene.qp->device, e.key))
      return judge_dead_key(model, scene, *dead);
    return KeyFault{"unknown-key", e.holder == RT_HOLDER_NONE
                                       ? "is no MR's"
                                       : "is not its MR's, which has " + hex(e.mr_lkey)};
  }
  if (e.mr_valid == 0) return KeyFault{"invalidated", "was invalidated"};
  Mr holder;
  holder.pd = e.mr_pd;
  holder.iova = e.mr_iova;
  holder.length = e.mr_length;
  holder.access = e.mr_access;
  return misfit(e, *scene.qp, holder);
}

}  // namespace

bool explain_local_key(Finding& finding, const Model& model, const Scene& scene) {
  if (!scene.life || !scene.life->local_key) return false;
  const event::LocalKey& e = *scene.life->local_key;
  const std::optional<KeyFault> fault = judge_local_key(model, scene);
  if (!fault) return false;
  const auto& [reason, text] = *fault;
  finding.facts.update({{"meaning", "local-protection"},
                        {"lkey", hex(e.key)},
                        {"reason", reason},
                        {"address", hex(e.iova)}});
  finding.blame(fmt::format("the buffer of {} at {} has lkey {}, which {}.", size_text(e.length),
                            hex(e.iova), hex(e.key), text));
  // An older baseline knows it by its completion alone.
  finding.stands_for.emplace(finding.kind, finding.signature);
  finding.signature += fmt::format(" lkey {}", reason);
  finding.by_network = Finding::ByNetwork::never;
  finding.advice = "give each SGE the lkey of a live MR that covers it, in the QP's PD.";
  return true;
}

}  // namespace rdmatrace
