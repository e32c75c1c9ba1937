// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

#include "base/strings.h"
#include "rdma/constants.h"
#include "traces/format/reader.h"
#include "traces/format/writer.h"

namespace rdmatrace::test {
namespace {

template <typename T>
void store(char* place, uint64_t value) {
  const auto narrow = static_cast<T>(value);
  std::memcpy(place, &narrow, sizeof(narrow));
}

// The kind of event that a hook's entry carries, where the model reads its arguments.
uint16_t entry_type(Hook hook) {
  switch (hook) {
    case Hook::alloc_mr: return RT_EVENT_alloc_mr;
    case Hook::mr_pool_init: return RT_EVENT_mr_pool;
    case Hook::create_qp: return RT_EVENT_create_qp;
    case Hook::modify_qp: return RT_EVENT_modify_qp;
    case Hook::check_transition: return RT_EVENT_transition;
    case Hook::op_reg_user_mr: return RT_EVENT_reg_mr;
    case Hook::op_rereg_user_mr: return RT_EVENT_rereg_mr;
    case Hook::cm_event: return RT_EVENT_cm_event;
    case Hook::cm_resolve_addr:
    case Hook::cm_connect:
    case Hook::cm_accept:
    case Hook::cm_reject:
    case Hook::cm_disconnect: return RT_EVENT_cm_call;
    case Hook::nvme_state: return RT_EVENT_ctrl_state;
    case Hook::nvme_property_set: return RT_EVENT_property_set;
    case Hook::nvme_connect_io: return RT_EVENT_ctrl_queue;
    case Hook::nvme_cm_handler: return RT_EVENT_nvme_queue;
    case Hook::nvmet_create_queue:
    case Hook::nvmet_release_queue: return RT_EVENT_nvmet_queue;
    case Hook::srp_reconnect: return RT_EVENT_srp_target;
    default: return RT_EVENT_call;
  }
}

}  // namespace

std::string first_wide_line(std::string_view report) {
  bool quoting = false;
  for (const std::string_view line : split(report, "\n")) {
    quoting = line == "  Kernel log:" || (quoting && line.starts_with("    "));
    if (!quoting && line.size() > 72) return std::string(line);
  }
  return "";
}

std::string first_unprintable_line(std::string_view text) {
  for (const std::string_view line : split(text, "\n")) {
    for (const char c : line) {
      if (c < ' ' || c > '~') return std::string(line);
    }
  }
  return "";
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what() + ("; " + error.hint());
  }
  return "";
}

std::string write_trace(const Events& events, size_t events_per_chunk, size_t segment_size) {
  std::string bytes;
  TraceWriter writer([&](std::span<const char> more) { bytes.append(more.data(), more.size()); },
                     segment_size);
  for (size_t i = 0; i < events.size(); ++i) {
    writer.write(events[i].view());
    if ((i + 1) % events_per_chunk == 0) writer.flush();
  }
  writer.flush();
  return bytes;
}

Events read_trace(const std::string& bytes) {
  std::istringstream stream(bytes);
  TraceReader reader(stream, "made-up.bin");
  Events events;
  while (const std::optional<Event> event = reader.next()) events.emplace_back(*event);
  return events;
}

OwnedEvent filled_event(const EventSchema& schema, std::string_view text,
                        const std::function<uint64_t(const Field&)>& number) {
  OwnedEvent event(schema.id, schema.size);
  for (const Field& field : schema.fields) {
    if (field.storage == Storage::text) {
      const rt_text place = event.append(text);
      std::memcpy(event.data() + field.offset, &place, sizeof(place));
    } else if (field.storage == Storage::chars || field.storage == Storage::bytes) {
      text.copy(event.data() + field.offset, field.size);
    } else {
      const auto put = field.size == 1   ? store<uint8_t>
                       : field.size == 2 ? store<uint16_t>
                       : field.size == 4 ? store<uint32_t>
                                         : store<uint64_t>;
      put(event.data() + field.offset, number(field));
    }
  }
  return event;
}

Events random_events(uint32_t seed, size_t count) {
  // No distributions: their results differ from library to library.
  std::mt19937_64 random(seed);
  const auto one_of = [&](const auto& values) { return values[random() % values.size()]; };
  const std::array<uint64_t, 10> edges{
      kernel::kDriverRxe, kernel::kNakAccess, 4096,       16384,      INT32_MAX,
      0x80000000,         INT64_MAX,          1ULL << 63, UINT64_MAX, UINT64_MAX - 11};
  const Strings texts{"",           kHostile,   "nvme_rdma",         "ib_srp",
                      "nvme_reset", "BUG: bad", "destroy_qp+0x10\n", "nvmet/a/1"};
  const auto number = [&](const Field& field) -> uint64_t {
    if (field.meaning == Meaning::address) return random() % 3;
    const uint64_t choice = random() % 10;
    if (choice == 0) return random();
    return choice < 3 ? one_of(edges) : random() % (choice < 7 ? 3 : 13);
  };

  Events events = Story(seed % 2 == 0 ? 4096 : 16384).events();
  std::array<std::vector<rt_header>, 3> open;
  uint64_t now = events.back().header().time;
  for (uint32_t serial = 1; serial <= count; ++serial) {
    const uint32_t thread = random() % open.size();
    const uint64_t choice = random() % 20;
    const bool enters = choice < 4;
    const bool returns = choice >= 4 && choice < 9 && !open[thread].empty();
    Hook hook = one_of(all_hooks()).hook;
    uint16_t type = one_of(all_schemas().subspan(1)).id;
    if (choice > 0 && enters) type = entry_type(hook);
    if (returns) type = RT_EVENT_result;
    OwnedEvent event = filled_event(*find_schema(type), one_of(texts), number);
    if (choice == 9) {
      for (size_t at = sizeof(rt_header); at < event.header().size; ++at) {
        event.data()[at] = static_cast<char>(random());
      }
    }
    rt_header& header = event.header();
    header.call = serial;
    header.flags = enters ? RT_ENTRY : returns ? RT_RETURN : 0;
    if (choice == 10) header.flags = random();
    if (returns) {
      header.call = open[thread].back().call;
      hook = to_hook(open[thread].back().hook);
      open[thread].pop_back();
    }
    now += random() % (choice % 8 == 5 ? 2'000'000'000 : 1'000'000);
    header.time = seed % 4 == 0 && random() % 100 == 0 ? random() : now;
    header.tid = thread;
    header.function = header.hook = index_of(hook);
    if (enters) open[thread].push_back(header);
    events.push_back(std::move(event));
  }
  return events;
}

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "rdmatrace-test.XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot make " + name, "set TMPDIR");
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string Folder::write(const std::string& name, std::string_view content) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

void Folder::link(const std::string& name, const std::string& target) const {
  std::filesystem::create_directories((path_ / name).parent_path());
  std::filesystem::create_symlink(target, path_ / name);
}

Story::Story(uint32_t page_size, Hook missing) {
  Builder<event::Environment> environment;
  environment->page_size = page_size;
  add(environment.set(&event::Environment::release, "made-up"));
  for (const HookInfo& hook : all_hooks()) {
    Builder<event::Symbol> symbol;
    symbol->id = index_of(hook.hook);
    add(symbol.set(&event::Symbol::name, hook.name).set(&event::Symbol::module, hook.module));
    if (is_driver_op(hook.hook)) continue;
    Builder<event::Probe> probe;
    probe->probe = probe->symbol = index_of(hook.hook);
    probe->state = hook.hook == missing ? RT_PROBE_UNAVAILABLE : RT_PROBE_ARMED;
    add(probe.set(&event::Probe::reason, hook.hook == missing ? "no such symbol" : ""));
  }
}

void Story::add(OwnedEvent event) {
  now_ += 1us;
  event.header().time = now_.count();
  event.header().tid = kThread;
  events_.push_back(std::move(event));
}

void Story::enter(Hook hook, OwnedEvent arguments) {
  rt_header& header = arguments.header();
  header.function = header.hook = index_of(hook);
  header.flags = RT_ENTRY;
  header.call = ++last_call_;
  open_.push_back(header);
  add(std::move(arguments));
}

void Story::enter(Hook hook, Address object) {
  Builder<event::Call> call;
  call->object = object;
  enter(hook, std::move(call));
}

void Story::close(OwnedEvent event, uint16_t flags) {
  rt_header& header = event.header();
  header.function = header.hook = open_.back().hook;
  header.call = open_.back().call;
  header.flags = flags;
  open_.pop_back();
  add(std::move(event));
}

void Story::leave(int result) {
  Builder<event::Result> event;
  event->result = result;
  close(std::move(event), RT_RETURN);
}

void Story::miss_return() { close(Builder<event::Unreturned>(), 0); }

void Story::device(const std::string& name, bool rxe, uint32_t flags) {
  Builder<event::Device> device;
  device.header().flags = flags;
  device->device = kDevice;
  name.copy(device->name, sizeof(device->name));
  device->driver_id = rxe ? kernel::kDriverRxe : 0;
  add(std::move(device));
  for (const HookInfo& hook : all_hooks()) {
    if (!is_driver_op(hook.hook)) continue;
    Builder<event::DriverOp> op;
    op->device = kDevice;
    op->probe = op->symbol = index_of(hook.hook);
    op->armed = 1;
    add(std::move(op));
  }
}

void Story::qp(Address address, uint32_t qp_num) {
  Builder<event::Qp> qp;
  qp->qp = address;
  qp->device = kDevice;
  qp->qp_num = qp_num;
  qp->qp_type = kernel::kRc;
  add(std::move(qp));
}

void Story::mr(Address address, const std::string& owner) {
  Builder<event::Mr> mr;
  mr->mr = address;
  mr->device = kDevice;
  owner.copy(mr->owner, sizeof(mr->owner));
  add(std::move(mr));
}

void Story::log(std::string_view text, uint8_t facility) {
  Builder<event::Log> log;
  log->log_time_ns = now_.count();
  log->level = 3;
  log->facility = facility;
  add(log.set(&event::Log::text, text));
}

void Story::stack(std::string_view frames, std::string_view state) {
  Builder<event::Stack> stack;
  stack->thread = kThread;
  add(stack.set(&event::Stack::task, "kworker/0:1")
          .set(&event::Stack::task_state, state)
          .set(&event::Stack::frames, frames));
}

void Story::loss(rt_loss_cause cause, Hook hook) {
  Builder<event::Loss> loss;
  loss->cause = cause;
  loss->probe = index_of(hook);
  loss->count = 3;
  add(std::move(loss));
}

}  // namespace rdmatrace::test
