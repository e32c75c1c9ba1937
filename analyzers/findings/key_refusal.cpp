// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/key_refusal.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>
#include "analyzers/findings/phrases.h"

namespace rdmatrace {
namespace {

using Why = KeyRefusal::Why;

bool is_without_packet(const event::Nak& nak) { return nak.packet_opcode == RT_OPCODE_UNKNOWN; }

// The opcodes are those of the RC transport's base header.
void decode_packet(KeyRefusal& refusal) {
  const unsigned opcode = refusal.nak.packet_opcode;
  refusal.length = refusal.nak.length;
  if ((opcode >= 0x06 && opcode <= 0x0b) || opcode == 0x1d) {
    refusal.operation = "RDMA WRITE";
    refusal.needed_right = kernel::kRemoteWrite;
  } else if (opcode == 0x0c) {
    refusal.operation = "RDMA READ";
    refusal.needed_right = kernel::kRemoteRead;
  } else if (opcode == 0x13 || opcode == 0x14) {
    refusal.operation = "atomic operation";
    refusal.needed_right = kernel::kRemoteAtomic;
    refusal.length = sizeof(uint64_t);
  } else {
    refusal.operation = is_without_packet(refusal.nak) ? "RDMA request" : "request";
  }
}

// An access that a live key allows in every other way can only have lacked a right.
void infer_right(KeyRefusal& refusal) {
  const uint32_t atomic = refusal.length == sizeof(uint64_t) ? uint32_t{kernel::kRemoteAtomic} : 0;
  refusal.needed_right =
      (kernel::kRemoteWrite | kernel::kRemoteRead | atomic) & ~refusal.nak.mr_access;
  refusal.inferred = !std::has_single_bit(refusal.needed_right);
}

// Only a rereg that could have taken away what is now missing.
bool find_rereg(KeyRefusal& refusal, kernel::Rereg change) {
  if (!refusal.mr) return false;
  for (const Rereg& rereg : refusal.mr->reregs) {
    const bool had_it = change != kernel::kReregAccess ||
                        (rereg.access_before.value_or(~0U) & refusal.needed_right) != 0;
    if ((rereg.changes & change) != 0 && had_it) refusal.rereg = rereg;
  }
  return refusal.rereg.has_value();
}

Why judge_live_key(KeyRefusal& refusal) {
  const event::Nak& nak = refusal.nak;
  if (nak.mr_valid == 0) return Why::invalidated;
  if (nak.mr_pd != refusal.qp->pd)
    return find_rereg(refusal, kernel::kReregPd) ? Why::pd_changed : Why::pd;
  const bool inside = nak.iova >= nak.mr_iova && refusal.length <= nak.mr_length &&
                      nak.iova - nak.mr_iova <= nak.mr_length - refusal.length;
  if (inside && is_without_packet(nak)) infer_right(refusal);
  if ((nak.mr_access & refusal.needed_right) != refusal.needed_right) {
    return find_rereg(refusal, kernel::kReregAccess) ? Why::rights_changed : Why::rights;
  }
  if (inside) return Why::unexplained;
  return find_rereg(refusal, kernel::kReregTranslation) ? Why::range_changed : Why::bounds;
}

Why judge(const Model& model, KeyRefusal& refusal) {
  const event::Nak& nak = refusal.nak;
  const Device& device = *refusal.qp->device;
  // Windows have no history here. But one that is gone, or has a newer key, has had the old one.
  if (nak.holder == RT_HOLDER_WINDOW && nak.rkey != nak.mr_rkey)
    return nak.mr == 0 ? Why::deregistered : Why::reregistered;
  // Older kernels leave the rkey of an MR without remote rights at 0.
  const bool same_key = nak.rkey == nak.mr_rkey || (nak.mr_rkey == 0 && nak.rkey == nak.mr_lkey);
  if (const MrPtr holder = model.objects.mr(nak.mr); holder && same_key) refusal.mr = *holder;
  if (nak.holder != RT_HOLDER_NONE && same_key) return judge_live_key(refusal);

  if (const MrPtr successor =
          model.keys.covering(device, refusal.qp->pd, nak.iova, refusal.length)) {
    refusal.successor = *successor;
  }
  if (nak.rkey == 0) return refusal.successor ? Why::zero : Why::unknown_key;
  if (const MrPtr dead = model.keys.retired(device, nak.rkey)) {
    // It is read a moment after the NAK has left, and the owner may have cleaned up by then.
    const QpLifePtr& requester = refusal.requester_life;
    const std::optional<Time> failed = requester && requester->first_error
                                           ? time_of(*requester->first_error)
                                           : refusal.life->peer_gone;
    if (is_without_packet(nak) && failed && dead->died > *failed) return Why::unexplained;
    refusal.mr = *dead;
    return dead->replaced ? Why::replaced : Why::deregistered;
  }
  if (std::any_of(refusal.steps.begin(), refusal.steps.end(),
                  [&](const event::KeyStep& step) { return step.key == nak.rkey; })) {
    return Why::reregistered;
  }
  // Only the kernel's consumers vary the low byte of a key.
  if (model.recording.is_light() && nak.holder == RT_HOLDER_MR && refusal.qp->owner.pid == 0) {
    refusal.inferred = true;
    return Why::reregistered;
  }
  const bool gaps = model.keys.forgot_some() || model.recording.lost_since(Hook::object_add, {}) ||
                    model.recording.lost_since(Hook::object_del, {});
  return gaps ? Why::forgotten : Why::unknown_key;
}

// The event comes through a worker, by which time the consumer may have gone on with its keys.
Time time_of_refusal(const AccessError& error) {
  const auto& flush = error.life->first_flush;
  return flush ? std::min(error.time, time_of(*flush)) : error.time;
}

// The look-up may have been answered more than once.
std::vector<event::KeyStep> steps_of_key(const QpLife& life, uint32_t key) {
  std::map<uint64_t, event::KeyStep> by_time;
  for (const event::KeyStep& step : life.key_steps) {
    if (step.key >> 8 == key >> 8) by_time.try_emplace(step.at_ns, step);
  }
  std::vector<event::KeyStep> steps;
  steps.reserve(by_time.size());
  for (const auto& [time, step] : by_time) steps.push_back(step);
  return steps;
}

Why judge_by_steps(KeyRefusal& refusal) {
  event::Nak& nak = refusal.nak;
  std::vector<event::KeyStep>& steps = refusal.steps;
  const auto is_later = [&](const event::KeyStep& step) { return step.at_ns > nak.header.time; };
  const bool mapped_since = std::any_of(steps.begin(), steps.end(), [&](const auto& step) {
    return is_later(step) && step.action == RT_KEY_REGISTERED;
  });
  std::erase_if(steps, is_later);
  if (steps.empty()) return Why::forgotten;
  const event::KeyStep& last = steps.back();
  nak.holder = RT_HOLDER_MR;
  nak.mr = last.mr;
  nak.mr_pd = refusal.qp->pd;
  nak.mr_iova = last.iova;
  nak.mr_length = last.length;
  nak.mr_rkey = last.key;
  nak.mr_access = last.access;
  nak.mr_valid = last.action == RT_KEY_REGISTERED ? 1 : 0;
  // The history has only the latest range and rights.
  if (last.key == nak.rkey)
    return nak.mr_valid != 0 && mapped_since ? Why::unexplained : judge_live_key(refusal);
  const bool had_it = std::any_of(steps.begin(), steps.end(),
                                  [&](const auto& step) { return step.key == nak.rkey; });
  return had_it ? Why::reregistered : Why::unknown_key;
}

}  // namespace

const RefusedRequest* request_behind(const Conclusion& conclusion, const AccessError& error) {
  const ConnectionPtr& connection = error.qp->connection;
  for (const Side& side : conclusion.sides()) {
    const Duration slack = std::chrono::seconds(10) + side.uncertainty;
    const std::deque<RefusedRequest>& requests = side.model.access_errors.requests();
    auto one = std::partition_point(requests.begin(), requests.end(), [&](const auto& other) {
      return time_of(other.request) < error.time + side.shift - slack;
    });
    for (; one != requests.end() && time_of(one->request) <= error.time + side.shift + slack;
         ++one) {
      const ConnectionPtr& theirs = one->qp->connection;
      const bool same = &side.model == &conclusion.model()
                            ? one->life->serial == error.life->peer_life
                            : connection && theirs && theirs->identity() == connection->identity();
      if (same) return &*one;
    }
  }
  return nullptr;
}

std::optional<KeyRefusal> judge_access_error(const Conclusion& conclusion,
                                             const AccessError& error) {
  const RefusedRequest* found = request_behind(conclusion, error);
  if (found == nullptr || error.qp->owner.pid != 0) return std::nullopt;
  const event::FailedRequest& request = found->request;
  KeyRefusal refusal{{}, Why::unexplained, error.qp, error.life, found->qp, found->life};
  refusal.on_adapter = true;
  refusal.nak.header.time = time_of_refusal(error).count();
  refusal.nak.rkey = request.key;
  refusal.nak.iova = request.iova;
  refusal.length = request.length;
  refusal.operation = request.opcode == kernel::kRead ? "RDMA READ" : "RDMA WRITE";
  refusal.needed_right =
      request.opcode == kernel::kRead ? kernel::kRemoteRead : kernel::kRemoteWrite;
  refusal.steps = steps_of_key(*error.life, request.key);
  if (request.opcode == kernel::kRead || request.opcode <= kernel::kWriteWithImm)
    refusal.why = judge_by_steps(refusal);
  return refusal;
}

void on_key_refusal(Model& model, const std::function<void(KeyRefusal)>& handler) {
  model.feed.on<event::Nak>([&model, handler](const event::Nak& nak) {
    const QpPtr qp = model.objects.qp(nak.qp);
    if (!qp || nak.syndrome != kernel::kNakAccess) return;
    KeyRefusal refusal{nak, Why::unexplained, qp, qp->life, Objects::peer_of(*qp)};
    if (refusal.requester) refusal.requester_life = refusal.requester->life;
    refusal.steps = model.keys.recent_steps();
    decode_packet(refusal);
    refusal.why = judge(model, refusal);
    handler(std::move(refusal));
  });
}

void needs_refused_keys(Conclusion& conclusion) {
  conclusion.needs_of_drivers(
      Evidence::refused_keys,
      by_qp_health(conclusion.model(), QpHealth::Whose::any, QpHealth::Error::of_key));
  conclusion.needs({Hook::object_add});
  conclusion.needs_qp_events(
      by_qp_health(conclusion.model(), QpHealth::Whose::any, QpHealth::Error::of_key));
}

Finding& add_refusal(Conclusion& conclusion, const KeyRefusal& refusal, std::string title,
                     std::string_view reason) {
  const event::Nak& nak = refusal.nak;
  const Time time = time_of(nak);
  Finding& finding = conclusion.add(std::move(title), time, time, origin_of(*refusal.qp));
  finding.signature = fmt::format("{} {} {}", reason, refusal.qp->owner.name, refusal.operation);
  // Only the missing right then tells a refused read from a refused write.
  if (is_without_packet(nak) && refusal.why == Why::rights)
    finding.signature += " " + name_of(Meaning::access, refusal.needed_right);
  // On an adapter the teardown that the refusal has caused may come before the news of it.
  finding.recovered = refusal.on_adapter ? refusal.qp->device->removal.value_or(Time::max()) <= time
                                         : was_taken_down(*refusal.qp, *refusal.life, time);
  if (refusal.on_adapter) finding.reach = std::chrono::minutes(1);
  link_to(finding, *refusal.qp, *refusal.life);
  finding.facts = {{"reason", reason},
                   {"rkey", hex(nak.rkey)},
                   {"operation", refusal.operation},
                   {"address", hex(nak.iova)},
                   {"length", refusal.length},
                   {"requester_qp_num",
                    refusal.requester ? refusal.requester->qp_num : refusal.life->dest_qp_num}};
  add_qp_facts(finding.facts, *refusal.qp);
  const std::string requester = refusal.requester
                                    ? qp_text(*refusal.requester)
                                    : fmt::format("The peer's QP {}", refusal.life->dest_qp_num);
  finding.say(fmt::format("{} sent an {} of {} at {} with rkey {}, {}. {} refused it.", requester,
                          refusal.operation, size_text(refusal.length), hex(nak.iova),
                          hex(nak.rkey), when_text(conclusion.model(), time),
                          qp_text(*refusal.qp)));
  add_flushes(finding, *refusal.qp, *refusal.life);
  conclusion.quote_log(finding);
  return finding;
}

}  // namespace rdmatrace
