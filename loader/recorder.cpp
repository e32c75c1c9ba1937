// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/recorder.h"

#include <poll.h>

#include <algorithm>
#include <array>

#include "base/console.h"
#include "base/text.h"
#include "loader/probes/inventory.h"
#include "loader/sources/driver_resources.h"
#include "traces/events/test_marker.h"

namespace rdmatrace {
namespace {

using namespace std::chrono_literals;

// Marks an event that no BPF object sent.
constexpr rt_prefix kFromLoader{0, UINT32_MAX};

// A log line is stamped a little before it can be read.
constexpr Duration kLogLag = 20ms;

bool same_but_for_header(const event::Device& a, const event::Device& b) {
  const auto body = [](const event::Device& device) {
    return std::string_view(reinterpret_cast<const char*>(&device), sizeof(device))
        .substr(sizeof(rt_header));
  };
  return body(a) == body(b);
}

}  // namespace

Recorder::Recorder(const RecordingProfiles& profiles, const ProbeOptions& options,
                   const std::vector<std::string>& command)
    : profiles_(profiles),
      posted_{environment_event(profiles, command, options)},
      post_([this](OwnedEvent event) { post(std::move(event)); }),
      rings_(options.ring_size, options.io,
             [this](const rt_prefix& prefix, Event event) { absorb(prefix, event); }),
      probes_(profiles, options, rings_, trust_, post_),
      log_(profiles),
      links_(post_),
      settings_(profiles, "/", post_),
      stacks_(profiles, post_),
      test_results_("/proc", post_),
      debug_files_(options.debuginfo, read_value("/proc/sys/kernel/osrelease")),
      round_(options.round) {
  rings_.drain();
  query_devices();
  rings_.drain();
  for (const auto& [address, device] : std::exchange(devices_, {}))
    probes_.arm_driver(device, false);
  post_loaded_modules(post_);

  rings_.drain();
  start_ = last_accounts_ = monotonic_now();
  probes_.start_accounts();
  stage_ = Stage::listing;
  take_inventory();
  stage_ = Stage::recording;
  post_driver_resources(profiles_, "/", RT_AT_START, post_);
  reading_.submit([this] {
    settings_.read_devices(RT_AT_START);
    settings_.read_profiles(RT_AT_START);
  });
  sampling_.submit([this] { stacks_.sample_blocked_workers(RT_AT_START); });
}

void Recorder::take_inventory() {
  const auto core = probes_.object("ib_core");
  if (!core) return;
  query_devices();
  rings_.drain();
  for (const auto& [address, device] : std::map(devices_)) {
    arming_.submit([this, described = device] { probes_.arm_driver(described, true); });
    list_objects(
        *core, address, [&] { rings_.drain(); }, post_);
    if (const auto manager = probes_.object("rdma_cm"))
      list_connections(*core, *manager, address, [&] { rings_.drain(); });
  }
  rings_.drain();
  for (const event::Qp& qp : found_qps_) {
    const auto owner = qp.pid == 0 ? probes_.object(std::string(text_of(qp.owner))) : nullptr;
    if (owner) owner->run("describe_owned_qp", {qp.qp});
  }
  inspect_live_qps(RT_AT_START);
  found_qps_ = {};
}

// The core's object counts a QP's work, and a driver's may know its queues. No program can block.
void Recorder::inspect_qp(Address qp, rt_occasion occasion) const {
  for (const auto& object : probes_.objects()) object->run("inspect_qp", {qp, occasion});
}

// On the thread that drains the rings, so that no number of QPs can overflow them.
void Recorder::each_live_qp(const std::function<void(Address)>& visit) {
  const Time deadline = monotonic_now() + 5s;
  rings_.drain();
  size_t inspected = 0;
  for (const auto& [qp, device] : std::unordered_map(live_qps_)) {
    if (live_qps_.contains(qp)) visit(qp);
    if (++inspected % 16 != 0) continue;
    if (monotonic_now() > deadline) return;
    rings_.drain();
  }
}

void Recorder::inspect_live_qps(rt_occasion occasion) {
  each_live_qp([&](Address qp) { inspect_qp(qp, occasion); });
}

void Recorder::inspect_ports() const {
  constexpr uint64_t kMostPorts = 255;
  const auto core = probes_.object("ib_core");
  if (!core) return;
  for (const auto& [device, facts] : devices_) {
    uint64_t port = 1;
    while (core->run("inspect_port", {device, port}) == 1U && port < kMostPorts) ++port;
  }
}

void Recorder::end_round() {
  if (round_ == Duration()) return;
  last_round_ = monotonic_now();
  if (const auto core = probes_.object("ib_core")) {
    core->run("count_open_requests", {});
    each_live_qp([&](Address qp) { core->run("sample_traffic", {qp}); });
  }
  post(Builder<event::Round>());
}

void Recorder::inspect_keys(const Lookup& lookup) const {
  const auto core = probes_.object("ib_core");
  if (!core) return;
  for (const uint32_t key : lookup.keys)
    core->run("inspect_key", {lookup.device, key, lookup.qp_num});
}

void Recorder::post(OwnedEvent event) {
  const std::lock_guard lock(posted_mutex_);
  event.header().time = monotonic_now().count();
  posted_.push_back(std::move(event));
}

// Whatever is needed of the system is fetched here, as early as possible and before any ordering.
void Recorder::absorb(const rt_prefix& prefix, Event event) {
  if (const auto* module = event.as<event::Module>()) {
    merger_.add(kFromLoader, notice_module(*module).view());
    return;
  }
  if (const auto* device = event.as<event::Device>();
      device != nullptr && !notice_device(*device)) {
    return;
  }
  if (const auto* gone = event.as<event::Gone>()) notice_gone(*gone);
  if (stage_ == Stage::arming) return;
  if (const auto* qp = event.as<event::Qp>()) {
    live_qps_[qp->qp] = qp->device;
    if (stage_ == Stage::listing) found_qps_.push_back(*qp);
  }
  if (event.has(RT_ENTRY) || event.has(RT_RETURN)) notice_call(event);
  merger_.add(prefix, event);
}

void Recorder::notice_gone(const event::Gone& gone) {
  if (gone.kind == RT_OBJECT_QP) live_qps_.erase(gone.object);
  if (gone.kind != RT_OBJECT_DEVICE) return;
  devices_.erase(gone.object);
  std::erase_if(live_qps_, [&](const auto& qp) { return qp.second == gone.object; });
}

// False if the event tells nothing new: anybody who reads fw_ver causes one.
bool Recorder::notice_device(const event::Device& device) {
  const auto [known, added] = devices_.try_emplace(device.device, device);
  if (!added && same_but_for_header(known->second, device)) return false;
  known->second = device;
  const bool born = !Event(device.header).has(RT_EXISTING);
  if (stage_ == Stage::arming || (stage_ == Stage::listing && !born)) return true;
  arming_.submit([this, device] { probes_.arm_driver(device, true); });
  if (born) {
    reading_.submit([this, name = std::string(text_of(device.name))] {
      // It is announced before sysfs shows it.
      const Path ports = Path("/sys/class/infiniband") / name / "ports/1/gids";
      for (int tries = 0; tries < 50 && !path_exists(ports); ++tries)
        std::this_thread::sleep_for(20ms);
      settings_.read_device(name, RT_AT_CHANGE);
      post_driver_resources(profiles_, "/", RT_AT_START, post_);
    });
  }
  return true;
}

OwnedEvent Recorder::notice_module(const event::Module& module) {
  const std::string name(text_of(module.name));
  const bool loaded = module.change == RT_MODULE_LOADED;
  const std::string build_id = loaded ? loaded_build_id(name) : "";
  Builder<event::Module> described(time_of(module));
  std::memcpy(described->name, module.name, sizeof(module.name));
  described->change = module.change;
  described.set(&event::Module::build_id, build_id);
  if (loaded) {
    arming_.submit([this, name, build_id, when = time_of(module)] {
      probes_.module_loaded(name, build_id, when);
    });
  } else {
    reading_.submit(query_devices);
    // The next load wipes the kernel's count of missed returns.
    last_accounts_ = {};
  }
  return described;
}

void Recorder::notice_call(Event event) {
  if (is_firmware_command(event.hook())) return;
  last_call_ = event.time();
  // A module may have changed a device's ops or limits.
  if (event.hook() == Hook::module_init && event.has(RT_RETURN)) reading_.submit(query_devices);
  const auto* state = event.as<event::CtrlState>();
  constexpr uint32_t kLive = 1;
  if (state != nullptr && state->to == kLive && reading_.backlog() < 2) {
    reading_.submit([this] {
      query_devices();
      settings_.read_profiles(RT_AT_CHANGE);
    });
  }
}

void Recorder::notice_log(Event event) {
  merger_.add(kFromLoader, event);
  const std::optional<TestMarker> marker = as_test_marker(event);
  if (!marker || verdict_reading_.backlog() > 256) return;
  last_test_look_ = monotonic_now();
  verdict_reading_.submit(
      [this, test = std::string(marker->test), date = std::string(marker->date),
       sequence = marker->sequence] { test_results_.expect(test, date, sequence); });
}

void Recorder::look_up(const Lookup& lookup) {
  const rt_occasion occasion = lookup.occasion;
  switch (lookup.kind) {
    case Lookup::Kind::stack:
      if (sampling_.backlog() > 256) return;
      sampling_.submit([this, lookup] { stacks_.sample(lookup.thread, lookup.occasion); });
      return;
    case Lookup::Kind::snapshot:
      look_up({Lookup::Kind::qps, occasion, 0, lookup.qps});
      sampling_.submit([this, occasion] { stacks_.sample_blocked_workers(occasion); });
      reading_.submit([this, occasion] { settings_.read_profiles(occasion); });
      return;
    case Lookup::Kind::key_history:
      if (lookup.keys.size() == 1) return inspect_keys(lookup);
      sampling_.submit([this, lookup] { inspect_keys(lookup); });
      return;
    case Lookup::Kind::qps:
      sampling_.submit([this, lookup] {
        for (const Address qp : lookup.qps) inspect_qp(qp, lookup.occasion);
      });
      return;
    case Lookup::Kind::ports: return inspect_ports();
    case Lookup::Kind::counters:
      if (reading_.backlog() < 2)
        reading_.submit([this, lookup] { settings_.sample_counters(lookup.counters); });
      return;
    case Lookup::Kind::driver_resources:
      reading_.submit([this, occasion] { post_driver_resources(profiles_, "/", occasion, post_); });
      return;
  }
}

void Recorder::look_up_sources(std::vector<SourceQuery> queries) {
  if (queries.empty()) return;
  source_reading_.submit([this, queries = std::move(queries)] {
    for (const SourceQuery& query : queries) {
      if (std::optional<OwnedEvent> answer = debug_files_.answer(query)) post(std::move(*answer));
    }
    for (const std::string& refusal : debug_files_.take_refusals())
      write_stderr("rdmatrace: " + printable(refusal) + "\n");
  });
}

// The model knows the time only from events. It needs it often while calls may be open.
void Recorder::keep_time(Time now) {
  const Duration quiet = now - last_call_;
  if (now - last_tick_ >= (quiet < 1s ? 30ms : quiet < 10s ? 250ms : 1s)) {
    last_tick_ = now;
    post(Builder<event::Tick>());
  }
  if (now - last_round_ >= round_ && stage_ != Stage::ending) end_round();
  if (now - last_clock_ >= 10s || last_clock_ == Time{}) {
    last_clock_ = now;
    merger_.add(kFromLoader, log_.compare_clocks().view());
  }
  if (last_test_look_ && now - *last_test_look_ >= 250ms && verdict_reading_.backlog() == 0) {
    last_test_look_ = now;
    verdict_reading_.submit([this] { test_results_.look(); });
  }
  if (now - last_accounts_ >= 1s && stage_ != Stage::ending) {
    for (const auto& [hook, count] : std::exchange(untrusted_, {})) {
      post(loss_event(RT_LOSS_UNTRUSTED, hook, count, std::max(last_accounts_, start_)));
    }
    last_accounts_ = now;
    if (arming_.backlog() < 4) arming_.submit([this] { probes_.settle_accounts(false); });
  }
}

Time Recorder::collect() {
  keep_time(monotonic_now());
  const Time complete = rings_.drain();
  log_.drain([&](Event event) { notice_log(event); });
  links_.drain();
  const std::lock_guard lock(posted_mutex_);
  for (OwnedEvent& event : posted_) {
    // What was learnt while arming opens the trace.
    event.header().time = std::max(event.view().time(), start_).count();
    merger_.add(kFromLoader, event.view());
  }
  posted_.clear();
  return complete;
}

void Recorder::release(Time watermark, const EventSink& sink) {
  merger_.release(watermark, [&](const rt_prefix& prefix, rt_header& header) {
    pass_on(prefix, header, sink);
  });
}

void Recorder::pass_on(const rt_prefix& prefix, rt_header& header, const EventSink& sink) {
  const Event event(header);
  if (const auto* module = event.as<event::Module>();
      module != nullptr && module->change == RT_MODULE_LOADED) {
    trust_.module_loaded(std::string(text_of(module->name)),
                         std::string(event.text(module->build_id)));
  }
  if (event.time() < start_) return;
  if (prefix.origin != kFromLoader.origin) {
    const Origin* origin = trust_.trusted(prefix.origin);
    if (origin == nullptr) {
      ++untrusted_[event.hook()];
      return;
    }
    // What a request found was seen in no function.
    if (prefix.frame != 0) header.function = origin->symbols[index_of(event.hook())];
    pairing_.stamp(prefix, header, [&](Event over) { commands_.take(over, false, sink); });
  }
  commands_.take(event, event.type() == RT_EVENT_firmware_command && pairing_.is_nested(event),
                 sink);
}

void Recorder::poll(int other_fd, const EventSink& sink) {
  std::array<pollfd, 3> fds{
      {{other_fd, POLLIN, 0}, {log_.fd(), POLLIN, 0}, {links_.fd(), POLLIN, 0}}};
  ::poll(fds.data(), fds.size(), 15);
  release(collect() - kLogLag, sink);
}

bool Recorder::wait_for(std::initializer_list<Worker*> workers, const EventSink& sink) {
  const Time deadline = monotonic_now() + 10s;
  while (std::any_of(workers.begin(), workers.end(), std::mem_fn(&Worker::backlog))) {
    if (monotonic_now() > deadline) return false;
    poll(-1, sink);
  }
  return true;
}

bool Recorder::finish(rt_end_reason reason, int status, const EventSink& sink) {
  reading_.submit([this] { settings_.read_devices(RT_AT_END); });
  verdict_reading_.submit([this] { test_results_.look(); });
  bool idle =
      wait_for({&arming_, &reading_, &sampling_, &verdict_reading_, &source_reading_}, sink);
  stage_ = Stage::ending;
  // Twice, since a skipped program counts only when two readings show it.
  arming_.submit([this] {
    probes_.settle_accounts(false);
    std::this_thread::sleep_for(20ms);
    probes_.settle_accounts(true);
  });
  if (!wait_for({&arming_}, sink)) {
    idle = false;
    // Nobody knows what the probes have missed.
    post(loss_event(RT_LOSS_UNTRUSTED, Hook::none, 0, start_));
  }
  end_round();
  // Behind the last loss, so that a QP's state can vouch for the time in which a probe was skipped.
  inspect_live_qps(RT_AT_END);
  for (const auto& [hook, count] : untrusted_)
    post(loss_event(RT_LOSS_UNTRUSTED, hook, count, start_));
  const Time end = monotonic_now();
  collect();
  release(end, sink);
  Builder<event::End> last(end);
  last->reason = reason;
  last->status = status;
  sink(last.view());
  return idle;
}

}  // namespace rdmatrace
