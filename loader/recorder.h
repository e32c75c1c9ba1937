// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/worker.h"
#include "loader/kernel/debug_files.h"
#include "loader/probes/call_pairing.h"
#include "loader/probes/command_filter.h"
#include "loader/probes/probes.h"
#include "loader/sources/blktests.h"
#include "loader/sources/kernel_log.h"
#include "loader/sources/links.h"
#include "loader/sources/merger.h"
#include "loader/sources/rings.h"
#include "loader/sources/settings.h"
#include "loader/sources/stacks.h"
#include "traces/events/lookup.h"

namespace rdmatrace {

// The one ordered stream of everything that is recorded. The probes are armed while it lives.
class Recorder {
 public:
  Recorder(const RecordingProfiles& profiles, const ProbeOptions& options,
           const std::vector<std::string>& command);

  // Waits briefly for events or for `other_fd`, then passes on those whose order is certain.
  void poll(int other_fd, const EventSink& sink);
  void look_up(const Lookup& lookup);
  void look_up_sources(std::vector<SourceQuery> queries);
  // Ends the stream. False if a look-up is stuck in the kernel: the destructor would wait for it.
  bool finish(rt_end_reason reason, int status, const EventSink& sink);

 private:
  void take_inventory();
  void inspect_qp(Address qp, rt_occasion occasion) const;
  void each_live_qp(const std::function<void(Address)>& visit);
  void inspect_live_qps(rt_occasion occasion);
  void inspect_ports() const;
  void end_round();
  void inspect_keys(const Lookup& lookup) const;
  void post(OwnedEvent event);
  void absorb(const rt_prefix& prefix, Event event);
  void notice_gone(const event::Gone& gone);
  bool notice_device(const event::Device& device);
  OwnedEvent notice_module(const event::Module& module);
  void notice_call(Event event);
  void notice_log(Event event);
  void keep_time(Time now);
  Time collect();
  void release(Time watermark, const EventSink& sink);
  void pass_on(const rt_prefix& prefix, rt_header& header, const EventSink& sink);
  bool wait_for(std::initializer_list<Worker*> workers, const EventSink& sink);

  const RecordingProfiles& profiles_;
  std::mutex posted_mutex_;
  std::vector<OwnedEvent> posted_;
  Post post_;
  ModuleTrust trust_;
  Rings rings_;
  Probes probes_;
  KernelLog log_;
  LinkWatch links_;
  Settings settings_;
  StackSampler stacks_;
  TestResults test_results_;
  DebugFiles debug_files_;
  Merger merger_;
  CallPairing pairing_;
  CommandFilter commands_;

  enum class Stage { arming, listing, recording, ending } stage_ = Stage::arming;
  Time start_{};
  std::map<Address, event::Device> devices_;
  std::unordered_map<Address, Address> live_qps_;  // and their devices
  std::vector<event::Qp> found_qps_;
  std::map<Hook, uint64_t> untrusted_;
  Duration round_;
  Time last_round_{};
  Time last_tick_{};
  Time last_call_{};
  Time last_accounts_{};
  Time last_clock_{};
  std::optional<Time> last_test_look_;

  // Apart, since each can be held up for its own reasons. Last, so that they stop first.
  Worker arming_;
  Worker reading_;
  Worker sampling_;
  Worker verdict_reading_;
  Worker source_reading_;
};

}  // namespace rdmatrace
