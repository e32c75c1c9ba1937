// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/local_key.h"

#include <fmt/format.h>

#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

// The reason, as in the JSON report, and the end of a sentence about the key.
std::pair<std::string_view, std::string> judge_local_key(const Model& model, const Scene& scene) {
  const event::LocalKey& e = *scene.life->local_key;
  if (e.holder == RT_HOLDER_NONE || e.mr_lkey != e.key) {
    const MrPtr dead = model.keys.retired(*scene.qp->device, e.key);
    if (dead && dead->died <= scene.time)
      return {"deregistered", "was deregistered " + when_text(model, *dead->died)};
    return {"unknown-key", e.holder == RT_HOLDER_NONE
                               ? "is no MR's"
                               : "is not its MR's, which has " + hex(e.mr_lkey)};
  }
  if (e.mr_valid == 0) return {"invalidated", "was invalidated"};
  if (e.mr_pd != scene.qp->pd) return {"pd", "belongs to another PD than the QP"};
  const bool inside = e.iova >= e.mr_iova && e.iova + e.length <= e.mr_iova + e.mr_length;
  if (inside) return {"rights", "lacks the right LOCAL_WRITE"};
  return {"bounds", fmt::format("covers only {} at {}", size_text(e.mr_length), hex(e.mr_iova))};
}

}  // namespace

bool explain_local_key(Finding& finding, const Model& model, const Scene& scene) {
  if (!scene.life || !scene.life->local_key) return false;
  const event::LocalKey& e = *scene.life->local_key;
  const auto [reason, text] = judge_local_key(model, scene);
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
