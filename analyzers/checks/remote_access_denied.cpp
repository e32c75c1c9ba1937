// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A live key used without rights, out of bounds or from another PD; or a key never seen.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/key_refusal.h"
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

class RemoteAccessDenied : public Check {
  using Why = KeyRefusal::Why;

 public:
  explicit RemoteAccessDenied(Model& model)
      : refusals_(model, explain), on_adapters_(model, explain_access_error) {
    model.access_errors.happened.listen(
        [this](const AccessError& error) { on_adapters_.add(error); });
    on_key_refusal(model, [this](KeyRefusal refusal) {
      unexplained_ |= refusal.why >= Why::forgotten;
      if (!refusal.is_stale() && refusal.why < Why::forgotten) refusals_.add(std::move(refusal));
    });
  }

  void conclude(Conclusion& conclusion) const override {
    needs_refused_keys(conclusion);
    if (unexplained_)
      conclusion.cannot_tell(
          "a driver refused an access for a reason that the trace does not show");
    refusals_.conclude(conclusion);
    on_adapters_.conclude(conclusion);
  }

 private:
  static void explain(Conclusion& conclusion, const KeyRefusal& refusal) {
    if (refusal.why == Why::rights) explain_rights(conclusion, refusal);
    if (refusal.why == Why::bounds) explain_bounds(conclusion, refusal);
    if (refusal.why == Why::pd) explain_pd(conclusion, refusal);
    if (refusal.why == Why::unknown_key) explain_unknown(conclusion, refusal);
  }

  static void explain_access_error(Conclusion& conclusion, const AccessError& error) {
    if (error.has_refusal()) return;
    const std::optional<KeyRefusal> refusal = judge_access_error(conclusion, error);
    if (refusal && refusal->why < Why::forgotten) return explain(conclusion, *refusal);
    conclusion.cannot_tell(error.qp->device->name + " refused an access, and no trace shows why");
  }

  static Finding& add_for_live_key(Conclusion& conclusion, const KeyRefusal& refusal,
                                   const std::string& problem, std::string_view reason) {
    const event::Nak& nak = refusal.nak;
    Finding& finding = add_refusal(
        conclusion, refusal,
        fmt::format("{} with rkey {} {}", refusal.operation, hex(nak.rkey), problem), reason);
    finding.facts["mr"] = {{"address", hex(nak.mr_iova)},
                           {"length", nak.mr_length},
                           {"access", bit_names(Meaning::access, nak.mr_access)}};
    finding.say(fmt::format("The key is live: {} of {} at {}, with rights {}{}.",
                            nak.holder == RT_HOLDER_WINDOW ? "a window" : "an MR",
                            size_text(nak.mr_length), hex(nak.mr_iova),
                            name_of(Meaning::access, nak.mr_access),
                            refusal.mr ? ", of " + owner_text(refusal.mr->owner) : ""));
    return finding;
  }

  static void explain_rights(Conclusion& conclusion, const KeyRefusal& refusal) {
    const std::string right =
        fmt::to_string(fmt::join(bit_names(Meaning::access, refusal.needed_right), " or "));
    Finding& finding = add_for_live_key(conclusion, refusal, "lacks the right " + right, "rights");
    finding.facts["missing_right"] = right;
    finding.blame("the memory was registered without " + right + ".");
    finding.advice = refusal.inferred ? "register it with the right that the peer needs."
                                      : "register it with IBV_ACCESS_" + right + ".";
  }

  static void explain_bounds(Conclusion& conclusion, const KeyRefusal& refusal) {
    const event::Nak& nak = refusal.nak;
    const bool before = nak.iova < nak.mr_iova;
    const uint64_t excess =
        before ? nak.mr_iova - nak.iova : nak.iova - nak.mr_iova + refusal.length - nak.mr_length;
    Finding& finding =
        add_for_live_key(conclusion, refusal,
                         fmt::format("is out of bounds by {}", counted(excess, "byte")), "bounds");
    finding.facts["excess_bytes"] = excess;
    finding.blame(fmt::format("the access {} the registered range.",
                              before ? "starts " + counted(excess, "byte") + " before"
                                     : "ends " + counted(excess, "byte") + " behind"));
    finding.advice = "check the address and length that the peer was given.";
  }

  static void explain_pd(Conclusion& conclusion, const KeyRefusal& refusal) {
    Finding& finding = add_for_live_key(conclusion, refusal, "comes through another PD", "pd");
    finding.facts["mr_pd"] = hex(refusal.nak.mr_pd);
    finding.facts["qp_pd"] = hex(refusal.qp->pd);
    finding.blame(fmt::format("the key belongs to PD {}, the QP to PD {}.", hex(refusal.nak.mr_pd),
                              hex(refusal.qp->pd)));
    finding.advice = "register the memory in the PD of the QP that the peer talks to.";
  }

  static void explain_unknown(Conclusion& conclusion, const KeyRefusal& refusal) {
    Finding& finding = add_refusal(
        conclusion, refusal,
        fmt::format("{} with the unknown rkey {}", refusal.operation, hex(refusal.nak.rkey)),
        "unknown-key");
    finding.say(refusal.on_adapter
                    ? "The MR that the key leads to has another, and did not have this one lately."
                    : "No MR has that key, and none had it since the recording began.");
    if (refusal.successor) {
      finding.facts["current_rkey"] = hex(refusal.successor->rkey);
      finding.say(fmt::format("The range is covered by rkey {} of {}.",
                              hex(refusal.successor->rkey), owner_text(refusal.successor->owner)));
    }
    show_key_steps(finding, conclusion.model(), refusal.steps);
    finding.advice =
        "check how the key reaches the peer, byte order included. If it may be older, record from "
        "the program's start.";
  }

  Incidents<KeyRefusal> refusals_;
  Incidents<AccessError> on_adapters_;
  bool unexplained_ = false;
};

}  // namespace

RT_DEFINE_CHECK(remote_access_denied, RemoteAccessDenied)

}  // namespace rdmatrace
