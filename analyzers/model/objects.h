// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <functional>
#include <unordered_map>

#include "analyzers/model/feed.h"
#include "base/recycling.h"

namespace rdmatrace {

// The live devices, PDs, CQs, QPs and MRs.
class Objects {
 public:
  template <typename T>
  using Table = std::unordered_map<Address, std::shared_ptr<T>, std::hash<Address>, std::equal_to<>,
                                   Recycling<std::pair<const Address, std::shared_ptr<T>>>>;

  explicit Objects(Feed& feed);

  // Each is null if there is no such live object.
  CqPtr cq(Address address) const { return find(cqs_, address); }
  QpPtr qp(Address address) const { return find(qps_, address); }
  MrPtr mr(Address address) const { return find(mrs_, address); }
  std::shared_ptr<Pd> pd(Address address) const { return find(pds_, address); }
  DevicePtr live_device(Address address) const { return find(devices_, address); }
  DevicePtr device_named(std::string_view name) const;
  // The other end of a connected QP, if it is on this machine.
  static QpPtr peer_of(const Qp& qp);
  static void join(const QpPtr& one, const QpPtr& other);
  QpPtr qp_numbered(std::string_view device, uint32_t qp_num) const;
  // The live ones that a PCI address or a name in the log stands for.
  std::vector<DevicePtr> devices_of(const Driver* driver, std::string_view adapter) const;
  // A stand-in if it has not been described yet.
  DevicePtr device(Address address);

  const Table<Cq>& cqs() const { return cqs_; }
  const Table<Device>& devices() const { return devices_; }
  const Table<Qp>& qps() const { return qps_; }
  const Table<Mr>& mrs() const { return mrs_; }
  // Also those that are gone, but of those that were alike only the first.
  const std::vector<DevicePtr>& all_devices() const { return all_devices_; }
  LiveCounts live_counts() const;
  std::optional<Time> last_device_removal() const { return last_device_removal_; }
  uint64_t next_serial() { return ++serial_; }

  // Called just before the object leaves its table.
  void on_mr_death(std::function<void(const MrPtr&)> handler) {
    mr_deaths_.push_back(std::move(handler));
  }
  void on_cq_death(std::function<void(const CqPtr&)> handler) {
    cq_deaths_.push_back(std::move(handler));
  }
  void on_qp_death(std::function<void(const QpPtr&)> handler) {
    qp_deaths_.push_back(std::move(handler));
  }
  void on_device_death(std::function<void(const DevicePtr&)> handler) {
    device_deaths_.push_back(std::move(handler));
  }

 private:
  template <typename T>
  static std::shared_ptr<T> find(const Table<T>& table, Address address) {
    const auto found = table.find(address);
    return found == table.end() ? nullptr : found->second;
  }
  template <typename T, typename E>
  std::shared_ptr<T> create(Table<T>& table, rt_object kind, Address address, const E& event);

  void forget();
  void follow_devices();
  void follow_resources();
  void follow_qp_states();
  void follow_qp_io();
  void note_failure(const event::Completion& completion);
  void note_gid(const event::Setting& setting);
  void find_peer(const QpPtr& qp);
  void add_mr(const event::Mr& event);
  void apply_modify(const Call& call);
  void remove(rt_object kind, Address address);
  void remove_unlisted(const event::Gone& gone);
  void remove_device(Address address);

  Feed& feed_;
  Table<Device> devices_;
  Table<Pd> pds_;
  Table<Cq> cqs_;
  Table<Qp> qps_;
  Table<Mr> mrs_;
  std::unordered_multimap<uint32_t, std::weak_ptr<Qp>> qps_by_number_;
  std::vector<DevicePtr> all_devices_;
  std::vector<std::function<void(const MrPtr&)>> mr_deaths_;
  std::vector<std::function<void(const QpPtr&)>> qp_deaths_;
  std::vector<std::function<void(const CqPtr&)>> cq_deaths_;
  std::vector<std::function<void(const DevicePtr&)>> device_deaths_;
  Gid last_gid_{};
  std::optional<Time> last_device_removal_;
  uint64_t serial_ = 0;
  bool io_missed_ = false;
};

// Somebody had asked for the QP, its connection or its device to go before that time.
bool was_taken_down(const Qp& qp, const QpLife& life, Time time);

bool is_drivers_own(const Resource& object);
// One of the core's management QPs, or one that a driver has for itself.
bool serves_its_device(const Qp& qp);

}  // namespace rdmatrace
