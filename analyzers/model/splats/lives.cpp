// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/splats/lives.h"

#include <fmt/format.h>

#include "analyzers/model/protocol.h"
#include "base/text.h"

namespace rdmatrace {
namespace {

constexpr size_t kMaxGraves = 8192;

std::optional<Life::Deed> birth_of(const Resource& object) {
  if (object.existing) return std::nullopt;
  return Life::Deed{object.born, object.creator_tid, object.creator_function};
}

std::string whose_text(const ChannelPtr& channel, const std::string& owner) {
  if (!channel) return owner;
  const std::string whole = channel->session ? channel->session->name : owner;
  const std::string_view noun = channel->protocol->channel_noun;
  return noun.empty() ? whole : fmt::format("{} {} of {}", noun, channel->number, whole);
}

void describe_id(Life& life, const ConnectionPtr& connection) {
  if (!connection) return;
  life.whose = whose_text(connection->channel, connection->owner.name);
  if (connection->remote.port != 0)
    life.whose += fmt::format(", {} {}:{}", connection->passive ? "from" : "to",
                              ip_text(connection->remote.ip), connection->remote.port);
}

}  // namespace

Lives::Lives(Feed& feed, Objects& objects, Sessions& sessions) : feed_(feed), objects_(objects) {
  objects.on_qp_death([this](const QpPtr& qp) { bury(grave_of(*qp)); });
  objects.on_cq_death([this](const CqPtr& cq) { bury(grave_of("CQ", *cq)); });
  objects.on_mr_death([this](const MrPtr& mr) { bury(*mr); });
  feed.on<event::CmId>([this](const event::CmId& e) { note_id(e); });
  feed.on_entry({Hook::cm_event, Hook::cm_resolve_addr, Hook::cm_listen},
                [this](const Call& call) { note_connection(call); });
  feed.on_entry({Hook::cm_destroy_id},
                [this](const Call& call) { end_id(call.object(), call.connection); });
  sessions.opened.listen([this](const SessionPtr& session) {
    sessions_[session->address] = {session->protocol->session_noun,
                                   session->address,
                                   0,
                                   session->name,
                                   session->service,
                                   session->born == Time() ? std::nullopt : std::optional(deed())};
  });
  sessions.closed.listen([this](const SessionPtr& session) {
    if (auto life = sessions_.extract(session->address)) bury(Grave{std::move(life.mapped())});
  });
  feed.on_gap([this](const event::Cut&) {
    ids_.clear();
    sessions_.clear();
  });
}

Life::Deed Lives::deed() const {
  Life::Deed done{feed_.now(), feed_.thread()};
  for (const Call* call = feed_.current(); call != nullptr; call = call->parent)
    done.function = call->header().function;
  return done;
}

Lives::Grave Lives::grave_of(std::string_view noun, const Resource& object) {
  return {{noun, object.address, 0, "", object.owner.name, birth_of(object)}, object.device};
}

Lives::Grave Lives::grave_of(const Qp& qp) {
  Grave grave = grave_of("QP", qp);
  std::tie(grave.channel, grave.number) = std::tie(qp.channel, qp.qp_num);
  if (qp.channel) grave.life.container = qp.channel->address;
  return grave;
}

Lives::Grave Lives::grave_of(const Mr& mr) {
  Grave grave = grave_of("MR", mr);
  grave.number = mr.rkey;
  if (mr.pool_qp) grave.channel = mr.pool_qp->channel;
  return grave;
}

Life Lives::described(const Grave& grave) {
  Life life = grave.life;
  if (!grave.device) return life;
  life.whose = whose_text(grave.channel, life.whose);
  life.name = life.noun == "QP" ? fmt::format("QP {} on {}", grave.number, grave.device->name)
              : life.noun == "MR"
                  ? fmt::format("MR {} on {}", hex(grave.number), grave.device->name)
                  : "a CQ on " + grave.device->name;
  return life;
}

void Lives::bury(Grave grave) {
  if (dead_.size() == kMaxGraves) dead_.pop_front();
  grave.life.death = deed();
  dead_.push_back(std::move(grave));
}

void Lives::bury(const Mr& mr) {
  constexpr size_t kMaxInPlot = 128;
  const Channel* channel = mr.pool_qp ? mr.pool_qp->channel.get() : nullptr;
  const auto has_room = [&](const Plot& plot) {
    return plot.mrs.size() < kMaxInPlot && plot.first.device == mr.device &&
           plot.first.channel.get() == channel && plot.first.life.whose == mr.owner.name;
  };
  if (plots_.empty() || !has_room(plots_.back())) plots_.push_back({grave_of(mr)});
  plots_.back().mrs.push_back({mr.address, mr.rkey, birth_of(mr), deed()});
  if (++dead_mrs_ - plots_.front().mrs.size() < kMaxGraves) return;
  dead_mrs_ -= plots_.front().mrs.size();
  plots_.pop_front();
}

void Lives::note_id(const event::CmId& e) {
  constexpr size_t kMaxIds = 100000;
  const Hook hook = Event(e.header).hook();
  const Call* call = feed_.current();
  const ConnectionPtr connection = call == nullptr ? nullptr : call->connection;
  const std::string_view noun = hook == Hook::cm_create_id ? "cm_id"
                                : hook == Hook::iw_create_id || hook == Hook::iw_destroy_id
                                    ? "iw_cm_id"
                                    : "ib_cm_id";
  if (hook == Hook::iw_destroy_id || hook == Hook::ib_destroy_id) {
    ids_.try_emplace(e.id, Id{{noun, e.id}});
    return end_id(e.id, connection);
  }
  if (ids_.size() == kMaxIds) ids_.clear();
  ids_[e.id] = {{noun, e.id, 0, "", "", deed()}, connection};
}

void Lives::note_connection(const Call& call) {
  Id& id = ids_.try_emplace(call.object(), Id{{"cm_id", call.object()}}).first->second;
  id.connection = call.connection;
}

void Lives::end_id(Address address, const ConnectionPtr& connection) {
  auto known = ids_.extract(address);
  Id id = known ? std::move(known.mapped()) : Id{{"cm_id", address}};
  describe_id(id.life, connection ? connection : id.connection.lock());
  bury(Grave{std::move(id.life)});
}

std::map<Address, Life> Lives::find(const std::function<bool(Address)>& is_wanted) const {
  std::map<Address, Life> found;
  const auto is_inside = [&](Address address) { return address != 0 && is_wanted(address); };
  const auto look_at = [&](const Grave& grave) {
    if (is_inside(grave.life.address) || is_inside(grave.life.container))
      found[is_inside(grave.life.address) ? grave.life.address : grave.life.container] =
          described(grave);
  };
  for (const Plot& plot : plots_) {
    for (const Plot::Dead& mr : plot.mrs) {
      if (!is_inside(mr.address)) continue;
      Grave grave = plot.first;
      std::tie(grave.life.address, grave.number, grave.life.birth, grave.life.death) =
          std::tie(mr.address, mr.rkey, mr.birth, mr.death);
      look_at(grave);
    }
  }
  for (const Grave& grave : dead_) {
    const auto other = found.find(grave.life.address);
    if (other == found.end() || other->second.death->time <= grave.life.death->time) look_at(grave);
  }
  for (const auto& [address, qp] : objects_.qps()) look_at(grave_of(*qp));
  for (const auto& [address, cq] : objects_.cqs()) look_at(grave_of("CQ", *cq));
  for (const auto& [address, mr] : objects_.mrs()) {
    if (is_inside(address)) look_at(grave_of(*mr));
  }
  for (const auto& [address, life] : sessions_) look_at({life});
  for (const auto& [address, id] : ids_) {
    if (is_inside(address)) describe_id(found[address] = id.life, id.connection.lock());
  }
  return found;
}

}  // namespace rdmatrace
