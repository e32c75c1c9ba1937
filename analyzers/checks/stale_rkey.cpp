// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// A peer used a key that had been deregistered, invalidated or replaced.
#include <fmt/format.h>
#include "analyzers/checks/registry.h"
#include "analyzers/findings/key_refusal.h"
#include "analyzers/findings/phrases.h"
#include "analyzers/model/driver.h"
#include "base/strings.h"

namespace rdmatrace {
namespace {

constexpr std::string_view kStaleKeyAdvice =
    "send the peer the new key after each change, and let its requests finish before the old one "
    "goes.";

class StaleRkey : public Check {
  using Why = KeyRefusal::Why;

 public:
  explicit StaleRkey(Model& model)
      : refusals_(model, explain_refusal),
        invalidations_(model, explain_invalidation),
        mismatches_(model, explain_mismatch),
        on_adapters_(model, explain_access_error) {
    model.access_errors.happened.listen(
        [this](const AccessError& error) { on_adapters_.add(error); });
    model.feed.on<event::FailedRequest>([this, &model](const event::FailedRequest& e) {
      const QpPtr qp = model.objects.qp(e.qp);
      const bool by_peer = qp && qp->life->first_error && e.side == RT_SIDE_RECV &&
                           qp->life->first_error->status == kernel::kBindError;
      unjudged_invalidation_ |=
          by_peer || (e.side == RT_SIDE_SEND && e.opcode == kernel::kLocalInv);
    });
    on_key_refusal(model, [this](KeyRefusal refusal) {
      forgotten_ |= refusal.why == Why::forgotten;
      if (refusal.is_stale()) refusals_.add(std::move(refusal));
    });
    model.feed.on<event::Invalidate>([this, &model](const event::Invalidate& e) {
      const QpPtr qp = model.objects.qp(e.qp);
      if (qp) invalidations_.add({scene_at(time_of(e), qp), e.key, e, model.keys.recent_steps()});
    });
    model.feed.on<event::KeyStep>([this](const event::KeyStep& step) { locate_mismatch(step); });
    model.log.heard.listen([this, &model](const LogLine& line) {
      if (line.kind == Message::Kind::bogus_invalidation && line.beside_probes)
        note_mismatch(model, line);
    });
  }

  void conclude(Conclusion& conclusion) const override {
    needs_refused_keys(conclusion);
    conclusion.needs_of_drivers(
        Evidence::failed_invalidations,
        by_qp_health(conclusion.model(), QpHealth::Whose::any, QpHealth::Error::of_key));
    conclusion.needs({Hook::object_del});
    if (forgotten_) conclusion.cannot_tell("a refused key is older than the history that is kept");
    needs_invalidations_of_adapters(conclusion);
    refusals_.conclude(conclusion);
    on_adapters_.conclude(conclusion);
    invalidations_.conclude(conclusion);
    mismatches_.conclude(conclusion);
    for (const Scene& scene : conclusion.only_logged(Message::Kind::invalidation_failed))
      explain_invalidation(conclusion, {scene, key_in(*scene.line)});
    for (const Scene& scene : conclusion.only_logged(Message::Kind::bogus_invalidation))
      explain_mismatch(conclusion, {scene, scene.line->session(), key_in(*scene.line)});
  }

 private:
  struct Invalidation {
    Scene scene;
    uint32_t key;
    std::optional<event::Invalidate> event = {};
    std::vector<event::KeyStep> steps = {};
  };

  struct Mismatch {
    Scene scene;
    std::string session;
    uint32_t expected;
    std::vector<QpPtr> candidates = {};
    QpPtr qp = {};
  };

  // An adapter tells of a failed invalidation only by a completion.
  void needs_invalidations_of_adapters(Conclusion& conclusion) const {
    if (unjudged_invalidation_)
      conclusion.cannot_tell("an invalidation failed, and the adapter does not say why");
    for (const DevicePtr& device : conclusion.model().objects.all_devices()) {
      if (device->used_by_processes && supply_of(*device, Evidence::process_posts) == nullptr)
        conclusion.cannot_tell("a process used " + device->name +
                               ", and its invalidations do not show");
    }
  }

  // If the driver's own probe was skipped, the news has come through a worker.
  static Time earliest_refusal(const Model& model, const AccessError& error) {
    const Driver* driver = error.qp->device->driver;
    const Hook early = driver == nullptr ? Hook::none : driver->early_qp_event;
    const bool late = early != Hook::none &&
                      Event(error.life->error_event->header).hook() != early &&
                      model.recording.lost_since(early, error.time);
    return late ? error.time - std::chrono::seconds(1) : error.time;
  }

  static void explain_access_error(Conclusion& conclusion, const AccessError& error) {
    if (error.has_refusal()) return;
    const std::optional<KeyRefusal> refusal = judge_access_error(conclusion, error);
    if (refusal && refusal->is_stale()) return explain_refusal(conclusion, *refusal);
    if (refusal && refusal->why < Why::forgotten) return;
    std::vector<Keys::Change> changes = error.changes;
    // A process that has seen the failure cleans up at once.
    const Time refused = earliest_refusal(conclusion.model(), error);
    std::erase_if(changes, [&](const auto& one) { return one.died && one.mr->revoked > refused; });
    if (const RefusedRequest* found = request_behind(conclusion, error))
      std::erase_if(changes, [&](const auto& one) { return one.mr->rkey != found->request.key; });
    if (!changes.empty()) return explain_suspects(conclusion, error, changes);
    conclusion.cannot_tell(error.qp->device->name + " refused an access, and no trace shows why");
  }

  static void explain_suspects(Conclusion& conclusion, const AccessError& error,
                               const std::vector<Keys::Change>& changes) {
    Finding& finding = conclusion.add(
        qp_text(*error.qp) + " refused a key, shortly after some of its keys had gone",
        Scene{error.time, error.qp, error.life});
    finding.signature = "suspected " + error.qp->owner.name;
    finding.reach = std::chrono::minutes(1);
    finding.facts["reason"] = "suspected";
    finding.say("The device does not tell which key. These of the QP's PD changed just before:");
    Value& suspects = finding.facts["suspects"] = Value::array();
    for (const auto& [mr, time, died] : changes) {
      const std::string_view what = !died          ? "reregistered"
                                    : mr->replaced ? "replaced"
                                                   : "deregistered";
      finding.spans.emplace_back(mr->born, mr->born);
      finding.spans.emplace_back(time, time);
      suspects.push_back({{"rkey", hex(mr->rkey)},
                          {"change", what},
                          {"seconds_before", seconds(error.time - time)}});
      finding.details.push_back(
          {Detail::Style::frame, fmt::format("rkey {}, {} {} before", hex(mr->rkey), what,
                                             time_text(error.time - time))});
    }
    finding.blame("the peer used one of them, and was not told that it had changed.", false);
    finding.advice = kStaleKeyAdvice;
    conclusion.quote_log(finding);
  }

  static uint32_t key_in(const LogLine& line, const std::string& name = "key") {
    const std::string key = line.value(name);
    return parse_number<uint32_t>(std::string_view(key).substr(key.starts_with("0x") ? 2 : 0), 16)
        .value_or(0);
  }

  // The host logs only the key that it expected. That key's history tells on which QP.
  void note_mismatch(Model& model, const LogLine& line) {
    Mismatch mismatch{{line.time}, line.session(), key_in(line)};
    for (const auto& [address, qp] : model.objects.qps()) {
      if (qp->channel && line.known_session() && qp->channel->session == line.known_session())
        mismatch.candidates.push_back(qp);
    }
    if (!mismatch.candidates.empty()) {
      model.watchdog.request({Lookup::Kind::key_history,
                              RT_AT_FAILURE,
                              0,
                              {},
                              mismatch.candidates[0]->device->facts.device,
                              {mismatch.expected}});
    }
    mismatches_.add(std::move(mismatch));
  }

  void locate_mismatch(const event::KeyStep& step) {
    for (Mismatch& mismatch : mismatches_.kept()) {
      for (const QpPtr& qp : mismatch.candidates) {
        if (step.key == mismatch.expected && step.action == RT_KEY_REGISTERED &&
            step.qp_num == qp->qp_num)
          mismatch.qp = qp;
      }
    }
  }

  static void explain_refusal(Conclusion& conclusion, const KeyRefusal& refusal) {
    struct Words {
      std::string_view reason;
      std::string_view what;
    };
    constexpr std::array<Words, 8> kWords{
        {{"deregistered", "was deregistered"},
         {"replaced", "was replaced by a re-registration"},
         {"invalidated", "was invalidated"},
         {"reregistered", "was superseded by a newer registration"},
         {"rights-changed", "lost that right in a re-registration"},
         {"pd-changed", "was moved to another PD"},
         {"range-changed", "was moved to another range"},
         {"zero", "stood for an MR without remote access"}}};
    const Model& model = conclusion.model();
    const event::Nak& nak = refusal.nak;
    const Words& words = kWords.at(static_cast<size_t>(refusal.why));
    Finding& finding = add_refusal(
        conclusion, refusal, fmt::format("rkey {} was used after it {}", hex(nak.rkey), words.what),
        words.reason);
    if (refusal.why == Why::zero) {
      finding.title = "rkey 0 was used, from before remote access was granted";
      finding.blame(
          "an MR without remote access can have rkey 0. The peer got the key then, and not again "
          "later.",
          false);
    }
    if (refusal.mr && refusal.mr->owner.pid != 0) {
      const Mr& mr = *refusal.mr;
      finding.spans.emplace_back(mr.born, mr.born);
      finding.facts["registered_by"] = {{"owner", mr.owner.name}, {"pid", mr.owner.pid}};
      finding.facts["registered_seconds"] =
          mr.existing ? Value() : Value(seconds(mr.born - model.start));
      finding.say(fmt::format(
          "{} registered it, for {} at {}, {}.", owner_text(mr.owner), size_text(mr.length),
          hex(mr.iova), mr.existing ? "before the recording began" : when_text(model, mr.born)));
      if (const auto changed = refusal.rereg ? refusal.rereg->time : mr.died) {
        finding.spans.emplace_back(*changed, *changed);
        finding.facts["stale_since_seconds"] = seconds(*changed - model.start);
        finding.blame(
            fmt::format("the key {} {}, {} before its use, and the peer was not told.", words.what,
                        when_text(model, *changed), time_text(time_of(nak) - *changed)),
            !refusal.inferred);
      }
    } else if (refusal.why != Why::zero) {
      show_key_steps(finding, model, refusal.steps);
      finding.blame(fmt::format("the key {} while the peer still had a use for it.", words.what),
                    !refusal.inferred);
    }
    if (refusal.why == Why::rights_changed) {
      finding.facts["access"] = bit_names(Meaning::access, nak.mr_access);
      const auto& before = refusal.rereg->access_before;
      if (before) finding.facts["access_before"] = bit_names(Meaning::access, *before);
      finding.say(fmt::format("Its rights are now {}{}.", name_of(Meaning::access, nak.mr_access),
                              before ? "; they were " + name_of(Meaning::access, *before) : ""));
    }
    const uint32_t current = refusal.successor ? refusal.successor->rkey
                             : nak.holder != RT_HOLDER_NONE && nak.mr_valid != 0 ? nak.mr_rkey
                                                                                 : 0;
    finding.facts["current_rkey"] = current == 0 ? Value() : Value(hex(current));
    if (refusal.successor) {
      finding.say(fmt::format("The range is now covered by rkey {} of {}.", hex(current),
                              owner_text(refusal.successor->owner)));
    } else if (current != nak.rkey) {
      finding.say(current == 0 ? "No key covers that range now."
                               : fmt::format("Its MR now has rkey {}.", hex(current)));
    }
    finding.advice = kStaleKeyAdvice;
  }

  static void blame_logged_invalidation(Finding& finding, const LogLine& line) {
    if (!line.has("current_key"))
      return finding.blame("no MR has that key, or it has none any more.");
    const uint32_t key = key_in(line);
    const uint32_t current = key_in(line, "current_key");
    finding.facts["current_rkey"] = hex(current);
    if (current == 0) {
      finding.advice = "register the MR with the remote rights that the peer needs.";
      return finding.blame("the MR's rkey is 0, so it was registered without remote rights.");
    }
    const int apart = std::abs(static_cast<int8_t>(current - key));
    finding.blame(
        fmt::format("the request names key {}, but the MR's key is {}{}.", hex(key), hex(current),
                    key >> 8 == current >> 8
                        ? fmt::format(": the two are {} apart", counted(apart, "registration"))
                        : ""));
  }

  static void explain_unknown_invalidation(Conclusion& conclusion, const Scene& scene) {
    Finding& finding =
        conclusion.add("the peer's invalidation of a key failed on " + qp_text(*scene.qp), scene);
    finding.facts["reason"] = "invalidation-failed";
    finding.signature = "invalidation " + scene.qp->owner.name;
    if (shows_network_as_own_fault(scene.qp->device)) finding.by_network = Finding::ByNetwork::any;
    finding.blame("the peer has named a key that is not its MR's latest.", false);
    finding.advice = "record without --light, which shows the key and its history.";
    conclusion.quote_log(finding);
  }

  static void explain_invalidation(Conclusion& conclusion, const Invalidation& invalidation) {
    const Scene& scene = invalidation.scene;
    if (invalidation.event && invalidation.key == 0 && conclusion.model().recording.is_light())
      return explain_unknown_invalidation(conclusion, scene);
    const std::string key = hex(invalidation.key);
    Finding& finding = conclusion.add(
        scene.qp ? fmt::format("invalidating key {} failed on {}", key, qp_text(*scene.qp))
                 : fmt::format("{} could not invalidate key {}", scene.line->source(), key),
        scene);
    finding.facts.update({{"reason", "invalidation-failed"}, {"rkey", key}});
    finding.advice = "invalidate with the key of the MR's latest registration, and only once.";
    if (!invalidation.event) {
      describe_line(finding, scene);
      finding.signature = "logged invalidation";
      return blame_logged_invalidation(finding, *scene.line);
    }
    const event::Invalidate& e = *invalidation.event;
    finding.signature = "invalidation " + scene.qp->owner.name;
    if (shows_network_as_own_fault(scene.qp->device)) finding.by_network = Finding::ByNetwork::any;
    finding.facts.update(
        {{"current_rkey", e.holder == RT_HOLDER_NONE ? Value() : Value(hex(e.mr_rkey))},
         {"errno", errno_name(e.result)}});
    show_key_steps(finding, conclusion.model(), invalidation.steps);
    finding.blame(
        e.holder == RT_HOLDER_NONE    ? "no MR has that key's index."
        : e.result == kernel::kEacces ? "the MR belongs to another PD than the QP."
        : e.mr_rkey != e.key
            ? fmt::format("the request names key {}, but the MR's key is {}.", key, hex(e.mr_rkey))
            : "the MR is not one that can be invalidated: it is a user MR, or has windows bound.");
    add_flushes(finding, *scene.qp, *scene.life);
    conclusion.quote_log(finding);
  }

  static void explain_mismatch(Conclusion& conclusion, const Mismatch& mismatch) {
    const Scene& scene = mismatch.scene;
    Finding& finding = conclusion.add(fmt::format("the target invalidated another key than {}'s {}",
                                                  mismatch.session, hex(mismatch.expected)),
                                      scene);
    finding.signature = "mismatch";
    finding.facts.update({{"reason", "invalidation-mismatch"},
                          {"controller", mismatch.session},
                          {"current_rkey", hex(mismatch.expected)}});
    if (scene.is_logged()) {
      describe_line(finding, scene);
      finding.facts["rkey"] = hex(mismatch.expected);
    }
    if (!mismatch.candidates.empty()) link_to(finding, *mismatch.candidates[0]->channel->session);
    if (mismatch.qp) {
      link_to(finding, *mismatch.qp, *mismatch.qp->life);
      add_qp_facts(finding.facts, *mismatch.qp);
      const auto& counts = mismatch.qp->life->counts;
      if (counts && time_of(*counts) >= scene.time && counts->last_invalidated != 0) {
        finding.facts["rkey"] = hex(counts->last_invalidated);
        finding.say(fmt::format(
            "The command had key {}. The last key that a reply was seen to invalidate on {} is {}.",
            hex(mismatch.expected), qp_text(*mismatch.qp), hex(counts->last_invalidated)));
      }
    }
    finding.blame("a reply invalidated a key that is not its command's.");
    finding.advice = "look at the target, or at a reply that was matched to the wrong command.";
    conclusion.quote_log(finding);
  }

  Incidents<KeyRefusal> refusals_;
  Incidents<Invalidation> invalidations_;
  Incidents<Mismatch> mismatches_;
  Incidents<AccessError> on_adapters_;
  bool unjudged_invalidation_ = false;
  bool forgotten_ = false;
};

}  // namespace

RT_DEFINE_CHECK(stale_rkey, StaleRkey)

}  // namespace rdmatrace
