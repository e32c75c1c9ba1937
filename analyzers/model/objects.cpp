// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/objects.h"

#include <arpa/inet.h>
#include <algorithm>
#include <tuple>
#include <utility>

#include "analyzers/model/plugins.h"
#include "base/strings.h"
#include "rdma/completion_status.h"

namespace rdmatrace {
namespace {

void release_mr(Device& device, const Owner& owner) {
  const auto held = device.mrs_by_owner.find(owner);
  if (held == device.mrs_by_owner.end()) return;
  --device.mrs;
  if (--held->second == 0) device.mrs_by_owner.erase(held);
}

void note_use(Qp& qp, Time now) {
  if (serves_its_device(qp)) return;
  qp.device->used = true;
  qp.device->used_by_processes |= qp.owner.pid != 0;
  qp.device->has_kernel_srq |= qp.srq != 0 && qp.owner.pid == 0;
  qp.device->last_use = now;
}

// Each device numbers its QPs alike, on this machine and on others: equal numbers prove little.
bool lead_to_each_other(const Qp& one, const Qp& other) {
  if (one.connection && other.connection && one.connection->remote.port != 0) {
    return &one != &other && one.connection->identity() == other.connection->identity();
  }
  if (one.life->dest_gid != Gid{} && other.life->dest_gid != Gid{}) {
    return other.device->gids.contains(one.life->dest_gid) &&
           one.device->gids.contains(other.life->dest_gid);
  }
  return &one != &other && one.device == other.device;
}

// Off the I/O path an error is read a moment late, when a process may be cleaning up after it.
void put_teardown_after(const Qp& qp, Time read) {
  std::optional<Time>& taken_down = qp.life->taken_down;
  if (qp.owner.pid != 0 && taken_down && read - *taken_down < std::chrono::seconds(1))
    taken_down = std::max(*taken_down, read + Duration(1));
}

}  // namespace

bool was_taken_down(const Qp& qp, const QpLife& life, Time time) {
  const auto before = [&](const std::optional<Time>& when) { return when && *when <= time; };
  return before(life.taken_down) || before(qp.device->removal) ||
         (qp.connection && before(qp.connection->taken_down));
}

bool is_drivers_own(const Resource& object) {
  const Driver* driver = object.device->driver;
  return driver != nullptr && object.owner.pid == 0 && object.owner.name == driver->module;
}

bool serves_its_device(const Qp& qp) {
  return qp.type <= kernel::kGsi ||
         (qp.owner.pid == 0 && (qp.owner.name == "ib_core" || is_driver_module(qp.owner.name)));
}

bool Stack::has_function(std::string_view name) const {
  return !name.empty() && std::any_of(frames.begin(), frames.end(), [&](std::string_view frame) {
    return frame.starts_with(name) && frame.substr(name.size()).find_first_of("+.") == 0;
  });
}

Objects::Objects(Feed& feed) : feed_(feed) {
  follow_devices();
  follow_resources();
  follow_qp_states();
  follow_qp_io();
  feed.on_gap([this](const event::Cut&) { forget(); });
}

// Nobody knows what became of them, so they count as neither leaked nor freed by anybody. Devices
// stay, since the history of keys hangs on them.
void Objects::forget() {
  const auto clear = [&](auto& table) {
    for (const auto& [address, object] : table) object->died = feed_.now();
    table.clear();
  };
  clear(pds_);
  clear(cqs_);
  clear(qps_);
  clear(mrs_);
  qps_by_number_.clear();
  for (const auto& [address, device] : devices_) {
    device->mrs_by_owner.clear();
    device->unlisted_owners.clear();
    device->mrs = device->kernel_pds = 0;
    device->removal.reset();
  }
}

DevicePtr Objects::device(Address address) {
  DevicePtr& device = devices_[address];
  if (!device) {
    device = all_devices_.emplace_back(std::make_shared<Device>());
    device->facts.device = address;
  }
  return device;
}

DevicePtr Objects::device_named(std::string_view name) const {
  for (const auto& [address, known] : devices_) {
    if (known->name == name) return known;
  }
  return nullptr;
}

QpPtr Objects::peer_of(const Qp& qp) {
  const QpPtr peer = qp.life->peer.lock();
  return peer && !peer->died && peer->life->serial == qp.life->peer_life ? peer : nullptr;
}

QpPtr Objects::qp_numbered(std::string_view device, uint32_t qp_num) const {
  for (auto [entry, end] = qps_by_number_.equal_range(qp_num); entry != end; ++entry) {
    QpPtr known = entry->second.lock();
    if (known && !known->died && known->device->name == device) return known;
  }
  return nullptr;
}

void Objects::find_peer(const QpPtr& qp) {
  QpPtr peer;
  for (auto [entry, end] = qps_by_number_.equal_range(qp->life->dest_qp_num); entry != end;
       ++entry) {
    const QpPtr other = entry->second.lock();
    if (!other || other->died || other->life->dest_qp_num != qp->qp_num ||
        !lead_to_each_other(*qp, *other))
      continue;
    if (peer) return;
    peer = other;
  }
  if (peer) join(qp, peer);
}

void Objects::join(const QpPtr& one, const QpPtr& other) {
  for (const auto& [qp, peer] : {std::pair(one, other), std::pair(other, one)}) {
    qp->life->peer = peer;
    qp->life->peer_life = peer->life->serial;
    qp->life->dest_qp_num = peer->qp_num;
    qp->life->route.peer_device = peer->device;
  }
}

// An older trace has no PCI addresses, which leaves no doubt only if there is one such device.
std::vector<DevicePtr> Objects::devices_of(const Driver* driver, std::string_view adapter) const {
  std::vector<DevicePtr> named;
  std::vector<DevicePtr> alike;
  for (const DevicePtr& known : all_devices_) {
    if (known->driver != driver || live_device(known->facts.device) != known) continue;
    alike.push_back(known);
    if (known->name == adapter || text_of(known->facts.adapter) == adapter) named.push_back(known);
  }
  const bool only = alike.size() == 1 && (adapter.empty() || alike[0]->facts.adapter[0] == 0);
  return only ? alike : named;
}

// The scope is "device/NAME/PORT". A GID's VLAN follows it.
void Objects::note_gid(const event::Setting& setting) {
  constexpr size_t kMaxGids = 1024;
  const std::string_view key = text_of(setting, setting.key);
  if (!key.starts_with("gid") && !key.starts_with("vlan")) return;
  const auto scope = split(text_of(setting, setting.scope), "/");
  const DevicePtr known = scope.size() == 3 ? device_named(scope[1]) : nullptr;
  if (!known || known->gids.size() == kMaxGids) return;
  const std::string value(text_of(setting, setting.value));
  if (key.starts_with("vlan")) {
    known->vlans[last_gid_] = parse_number<uint32_t>(value).value_or(0);
  } else if (inet_pton(AF_INET6, value.c_str(), last_gid_.data()) == 1) {
    known->gids.insert(last_gid_);
  }
}

LiveCounts Objects::live_counts() const {
  LiveCounts counts{qps_.size(), cqs_.size(), 0};
  for (const auto& [address, device] : devices_) counts.mrs += device->mrs;
  return counts;
}

void Objects::follow_devices() {
  feed_.on<event::Device>([this](const event::Device& e) {
    Device& described = *device(e.device);
    described.facts = e;
    described.driver = driver_with_id(e.driver_id);
    described.name = text_of(e.name);
    described.ops_changed = time_of(e);
    described.counted |= !Event(e.header).has(RT_EXISTING);
  });
  feed_.on<event::DriverOp>([this](const event::DriverOp& e) {
    if (const DevicePtr known = live_device(e.device)) {
      const bool missed_calls = e.late != 0 && known->used && known->last_use >= known->ops_changed;
      const auto [op, added] = known->ops.try_emplace(to_hook(e.probe), DriverFunction{0, true});
      op->second = {e.symbol, op->second.armed && e.armed != 0 && !missed_calls,
                    to_hook(e.stand_in)};
    }
  });
  feed_.on<event::Port>([this](const event::Port& e) {
    constexpr uint32_t kMostPorts = 255;
    const DevicePtr known = live_device(e.device);
    if (known && e.port <= kMostPorts) known->port_states[e.port] = e.state;
  });
  feed_.on<event::Setting>([this](const event::Setting& e) { note_gid(e); });
  feed_.on<event::Inventory>(
      [this](const event::Inventory& e) { device(e.device)->counted = e.complete != 0; });
  feed_.on<event::Holder>([this](const event::Holder& e) {
    Device& holder = *device(e.device);
    const Owner owner{e.pid, std::string(text_of(e.owner))};
    if (e.mrs == 0 || !holder.unlisted_owners.try_emplace(e.pid, owner).second) return;
    holder.mrs_by_owner[owner] += e.mrs;
    holder.mrs += e.mrs;
  });
  feed_.on_entry({Hook::device_remove}, [this](Call& call) {
    if (const DevicePtr known = live_device(call.object()))
      known->removal = last_device_removal_ = call.begin;
  });
}

// Null if the object is known already: the inventory can find one whose birth was just seen.
template <typename T, typename E>
std::shared_ptr<T> Objects::create(Table<T>& table, rt_object kind, Address address,
                                   const E& event) {
  const bool existing = Event(event.header).has(RT_EXISTING);
  auto [place, added] = table.try_emplace(address);
  if (!added) {
    if (existing) return nullptr;
    remove(kind, address);
    place = table.try_emplace(address).first;
  }
  auto object = place->second = std::allocate_shared<T>(Recycling<T>());
  object->address = address;
  object->device = device(event.device);
  object->owner = {event.pid, std::string(text_of(event.owner))};
  object->born = time_of(event);
  object->existing = existing;
  if (existing) return object;
  object->creator_tid = event.header.tid;
  for (const Call* call = feed_.current(); call != nullptr; call = call->parent) {
    object->creator_function = call->header().function;
  }
  return object;
}

void Objects::follow_resources() {
  feed_.on<event::Pd>([this](const event::Pd& e) {
    const auto pd = create(pds_, RT_OBJECT_PD, e.pd, e);
    if (pd && e.pid == 0) ++pd->device->kernel_pds;
  });
  feed_.on<event::Cq>([this](const event::Cq& e) {
    if (const CqPtr made = create(cqs_, RT_OBJECT_CQ, e.cq, e)) {
      made->entries = e.cqe;
      // The core's pool marks its CQs as shared only after it has made them.
      made->shared = e.shared != 0 || (e.pid == 0 && made->owner.name == "ib_core");
    }
  });
  feed_.on<event::Qp>([this](const event::Qp& e) {
    const QpPtr made = create(qps_, RT_OBJECT_QP, e.qp, e);
    if (!made) return;
    made->qp_num = e.qp_num;
    qps_by_number_.emplace(e.qp_num, made);
    made->type = e.qp_type;
    made->pd = e.pd;
    made->srq = e.srq;
    made->port = e.port;
    made->send_cq = cq(e.send_cq);
    made->recv_cq = cq(e.recv_cq);
    made->life = std::make_shared<QpLife>(QpLife{next_serial()});
    note_use(*made, time_of(e));
    if (made->existing) return;
    made->state = kernel::kReset;
    // Everything that is open is on behalf of this QP.
    for (Call* call = feed_.current(); call != nullptr; call = call->parent) {
      if (const auto* args = call->args<event::CreateQp>()) made->created_with = *args;
      if (call->parent == nullptr && call->hook != Hook::cm_event && !call->args<event::CreateQp>())
        break;
      call->qp = made;
      if (call->channel) made->channel = call->channel;
      if (call->connection) made->connection = call->connection;
    }
  });
  feed_.on<event::Mr>([this](const event::Mr& e) { add_mr(e); });
  feed_.on<event::Gone>([this](const event::Gone& e) {
    if (e.kind == RT_OBJECT_MR && !mrs_.contains(e.object)) remove_unlisted(e);
    if (e.kind <= RT_OBJECT_MR) remove(static_cast<rt_object>(e.kind), e.object);
  });
  feed_.on_entry({Hook::mr_pool_init, Hook::mr_pool_destroy, Hook::rw_init_mrs, Hook::modify_qp,
                  Hook::drain_qp, Hook::drain_sq, Hook::drain_rq, Hook::destroy_qp},
                 [this](Call& call) {
                   call.qp = qp(call.object());
                   if (!call.qp) return;
                   note_use(*call.qp, call.begin);
                   if (const auto* pool = call.args<event::MrPool>())
                     call.qp->pool_size += pool->size;
                 });
}

void Objects::add_mr(const event::Mr& event) {
  const MrPtr made = create(mrs_, RT_OBJECT_MR, event.mr, event);
  if (!made) return;
  made->type = event.mr_type;
  made->pd = event.pd;
  made->iova = event.iova;
  made->length = event.length;
  made->lkey = event.lkey;
  made->rkey = event.rkey;
  ++made->device->mrs;
  ++made->device->mrs_by_owner[made->owner];
  Call* call = made->existing ? nullptr : feed_.current();
  for (; call != nullptr; call = call->parent) {
    ++call->mrs_made;
    if (call->hook == Hook::mr_pool_init && call->qp && !made->pool_qp) {
      made->pool_qp = call->qp;
      ++call->qp->pool_mrs;
    }
  }
}

void Objects::remove_unlisted(const event::Gone& gone) {
  const DevicePtr known = live_device(gone.device);
  if (!known) return;
  const auto owner = known->unlisted_owners.find(gone.pid);
  if (owner != known->unlisted_owners.end()) release_mr(*known, owner->second);
}

void Objects::remove(rt_object kind, Address address) {
  const auto take = [&](auto& table, const auto& last_words) {
    const auto place = table.find(address);
    if (place == table.end()) return;
    place->second->died = feed_.now();
    last_words(place->second);
    table.erase(place);
  };
  switch (kind) {
    case RT_OBJECT_DEVICE: return remove_device(address);
    case RT_OBJECT_PD:
      return take(pds_,
                  [](const auto& pd) { pd->device->kernel_pds -= pd->owner.pid == 0 ? 1 : 0; });
    case RT_OBJECT_CQ:
      return take(cqs_, [&](const CqPtr& dead) {
        for (const auto& handler : cq_deaths_) handler(dead);
      });
    case RT_OBJECT_QP:
      return take(qps_, [&](const QpPtr& dead) {
        for (const auto& handler : qp_deaths_) handler(dead);
        auto [entry, end] = qps_by_number_.equal_range(dead->qp_num);
        while (entry != end)
          entry = entry->second.lock() == dead ? qps_by_number_.erase(entry) : std::next(entry);
      });
    case RT_OBJECT_MR:
      return take(mrs_, [&](const MrPtr& dead) {
        release_mr(*dead->device, dead->owner);
        if (dead->pool_qp) --dead->pool_qp->pool_mrs;
        for (const auto& handler : mr_deaths_) handler(dead);
      });
    default: return;
  }
}

void Objects::remove_device(Address address) {
  const DevicePtr dead = live_device(address);
  if (!dead) return;
  for (const auto& handler : device_deaths_) handler(dead);
  // A driver frees its own objects only after it has unregistered the device.
  const auto on_it = [&](const auto& entry) {
    return entry.second->device == dead && !is_drivers_own(*entry.second);
  };
  std::erase_if(pds_, on_it);
  std::erase_if(cqs_, on_it);
  std::erase_if(qps_by_number_, [&](const auto& entry) {
    const QpPtr known = entry.second.lock();
    return !known || known->device == dead;
  });
  std::erase_if(qps_, on_it);
  std::erase_if(mrs_, on_it);
  devices_.erase(address);
  // blktests makes a device for each test.
  const auto traits = [](const Device& d) {
    return std::tie(d.name, d.facts.driver_id, d.ops, d.used, d.used_by_processes, d.bypassed,
                    d.has_kernel_srq);
  };
  const auto is_twin = [&](const DevicePtr& other) {
    return other != dead && live_device(other->facts.device) != other &&
           traits(*other) == traits(*dead);
  };
  if (std::any_of(all_devices_.begin(), all_devices_.end(), is_twin))
    std::erase(all_devices_, dead);
}

void Objects::follow_qp_states() {
  feed_.on_return({Hook::check_transition}, [](Call& call) {
    Call* modify = call.within(Hook::modify_qp);
    const auto* transition = call.args<event::Transition>();
    if (modify == nullptr || transition == nullptr) return;
    modify->transition = *transition;
    modify->transition_allowed = call.result != 0;
    if (modify->qp) modify->qp->state = transition->from;
  });
  feed_.on_entry(
      {Hook::modify_qp, Hook::drain_qp, Hook::drain_sq, Hook::drain_rq, Hook::destroy_qp},
      [](Call& call) {
        const auto* args = call.args<event::ModifyQp>();
        const bool stays_up = args != nullptr && ((args->mask & kernel::kAttrState) == 0 ||
                                                  args->state != kernel::kErr);
        if (call.qp && !stays_up && !call.qp->life->taken_down) {
          call.qp->life->taken_down = call.begin;
        }
      });
  feed_.on_return({Hook::modify_qp}, [this](Call& call) { apply_modify(call); });
}

void Objects::apply_modify(const Call& call) {
  const auto* args = call.args<event::ModifyQp>();
  if (!call.qp || args == nullptr || call.result != 0) return;
  if ((args->mask & kernel::kAttrState) != 0) {
    call.qp->state = args->state;
    call.qp->life->asked_state = args->state;
    if (args->state == kernel::kReset)
      call.qp->life = std::make_shared<QpLife>(QpLife{next_serial()});
  }
  if ((args->mask & kernel::kAttrPort) != 0) call.qp->port = args->port;
  QpLife& life = *call.qp->life;
  if ((args->mask & kernel::kAttrAv) != 0) std::copy_n(args->dest_gid, 16, life.dest_gid.begin());
  if ((args->mask & kernel::kAttrDestQpn) != 0) {
    life.dest_qp_num = args->dest_qp_num;
    find_peer(call.qp);
  }
  if ((args->mask & kernel::kAttrRetryCount) != 0) life.retry_count = args->retry_cnt;
  if ((args->mask & kernel::kAttrRnrRetry) != 0) life.rnr_retry = args->rnr_retry;
  if ((args->mask & kernel::kAttrTimeout) != 0) life.route.timeout = args->timeout;
}

void Objects::note_failure(const event::Completion& completion) {
  const QpPtr failed = qp(completion.qp);
  if (!failed) return;
  if (failed->type == kernel::kRc) failed->state = kernel::kErr;
  std::optional<event::Completion>& first =
      completion.status == kernel::kFlush ? failed->life->first_flush : failed->life->first_error;
  if (first) return;
  first = completion;
  if (completion.status != kernel::kFlush && !is_on_io_path(to_hook(completion.header.hook)))
    put_teardown_after(*failed, time_of(completion));
  // The probe has gone by an opcode that was left over from some other completion.
  const Driver* driver = failed->device->driver;
  if (first->side == RT_SIDE_RECV &&
      (is_answer_of_peer(first->status) || (driver != nullptr && driver->errors_lack_opcode))) {
    first->side = RT_SIDE_UNKNOWN;
    first->length = 0;
  }
}

void Objects::follow_qp_io() {
  feed_.on<event::Completion>([this](const event::Completion& e) {
    if (e.status != kernel::kSuccess) note_failure(e);
  });
  feed_.on<event::FailedRequest>([this](const event::FailedRequest& e) {
    const QpPtr failed = qp(e.qp);
    if (!failed || !failed->life->first_error || failed->life->failed_request) return;
    failed->life->failed_request = e;
    event::Completion& error = *failed->life->first_error;
    error.side = e.side;
    error.opcode = e.opcode;
    error.key = e.key;
    error.length = e.length;
  });
  feed_.on<event::AsyncEvent>([this](const event::AsyncEvent& e) {
    const QpPtr failed = kernel::is_qp_error(e.async_event) ? qp(e.qp) : nullptr;
    if (!failed || failed->life->error_event) return;
    failed->state = kernel::kErr;
    failed->life->error_event = e;
  });
  feed_.on<event::Nak>([this](const event::Nak& e) {
    if (const QpPtr responder = qp(e.qp)) {
      responder->state = kernel::kErr;
      responder->life->nak = e;
      if (e.packet_opcode == RT_OPCODE_UNKNOWN) put_teardown_after(*responder, time_of(e));
    }
  });
  feed_.on<event::Terminate>([this](const event::Terminate& e) {
    if (const QpPtr failed = qp(e.qp)) failed->life->terminate = e;
  });
  feed_.on<event::LocalKey>([this](const event::LocalKey& e) {
    const QpPtr failed = qp(e.qp);
    if (failed && !failed->life->local_key) failed->life->local_key = e;
  });
  feed_.on<event::QpCounts>([this](const event::QpCounts& e) {
    const QpPtr known = qp(e.qp);
    if (!known) return;
    known->life->counts = e;
    if (io_missed_) known->life->counts->whole = 0;
  });
  feed_.on<event::Loss>(
      [this](const event::Loss& e) { io_missed_ |= is_driver_op(to_hook(e.probe)); });
  feed_.on<QueueContents>([this](const QueueContents& e) {
    if (const QpPtr known = qp(e.qp)) {
      known->life->queues = e;
      if (std::exchange(known->life->dest_qp_num, e.dest_qp_num) != e.dest_qp_num) find_peer(known);
      known->state = e.state;
    }
  });
}

}  // namespace rdmatrace
