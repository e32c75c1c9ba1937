// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/tracefs.h"

#include <bpf/libbpf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "base/error.h"
#include "base/strings.h"
#include "loader/kernel/expedited_rcu.h"
#include "loader/kernel/private_mount.h"

namespace rdmatrace {
namespace {

constexpr std::string_view kGroupPrefix = "rdmatrace_";

// With its start time, a process id names one process for good.
std::string process_tag(std::string_view pid) {
  const std::string stat = read_value(fmt::format("/proc/{}/stat", pid));
  const auto fields = split(std::string_view(stat).substr(stat.rfind(')') + 1), " ");
  constexpr size_t kStartTime = 19;
  if (fields.size() <= kStartTime || fields[0] == "Z") return "";
  return fmt::format("{}_{}", pid, fields[kStartTime]);
}

}  // namespace

Tracefs::Tracefs()
    : root_("/sys/kernel/tracing"),
      group_(std::string(kGroupPrefix) + process_tag(std::to_string(getpid()))) {
  if (!path_exists(root_ / "kprobe_events")) {
    mount_ = mount_privately("tracefs");
    root_ = mount_.path();
  }
  if (!open_file(root_ / "kprobe_events", O_WRONLY | O_APPEND)) {
    if (errno == EPERM) {
      throw Error("the kernel forbids kprobes; it is probably locked down",
                  "boot with lockdown=integrity or lockdown=none; Secure Boot may have to be off");
    }
    throw Error("cannot open tracefs' kprobe_events: " + error_text(errno),
                "boot a kernel built with CONFIG_KPROBE_EVENTS=y");
  }
  sweep();
}

bool Tracefs::command(const std::string& line) const {
  // Without O_APPEND, opening could wipe everybody's probes.
  const Fd events = open_file(root_ / "kprobe_events", O_WRONLY | O_APPEND);
  return events && write_all(events.get(), line + "\n");
}

void Tracefs::sweep() const {
  std::optional<ExpeditedRcu> hurry;
  const std::string defined = read_file(root_ / "kprobe_events").value_or("");
  for (const std::string_view line : split(defined, "\n")) {
    const auto parts = split(line, ":/ ");
    if (parts.size() < 3 || !parts[1].starts_with(kGroupPrefix)) continue;
    const std::string_view tag = parts[1].substr(kGroupPrefix.size());
    // The kernel refuses while the event is open, so a recorder that we cannot see is safe too.
    if (process_tag(tag.substr(0, tag.find('_'))) != tag) {
      if (!hurry) hurry.emplace();
      command(fmt::format("-:{}/{}", parts[1], parts[2]));
    }
  }
}

std::string Tracefs::define(const KernelFunction& function, unsigned max_active) {
  // kprobe_profile leaves out the group, so the name alone must be unique.
  std::string name = fmt::format("rt{}_{}", getpid(), defined_++);
  const std::string kind = max_active == 0 ? "p" : fmt::format("r{}", max_active);
  const std::string module = function.module == kCoreKernel ? "" : function.module + ":";
  if (!command(fmt::format("{}:{}/{} {}{}", kind, group_, name, module, function.name))) {
    throw Error(fmt::format("the kernel cannot probe {}: {}", function.name, error_text(errno)),
                "");
  }
  return name;
}

bool Tracefs::can_probe(const KernelFunction& function) {
  try {
    remove(define(function, 0));
    return true;
  } catch (const Error&) {
    return false;
  }
}

void Tracefs::remove(const std::string& name) {
  // The event stays busy for a moment if a child inherited it between fork and exec.
  for (int tries = 0; tries < 20; ++tries) {
    if (command(fmt::format("-:{}/{}", group_, name)) || errno != EBUSY) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

Fd Tracefs::open_event(const std::string& name) const {
  perf_event_attr attributes{};
  attributes.size = sizeof(attributes);
  attributes.type = PERF_TYPE_TRACEPOINT;
  attributes.config =
      parse_number<uint64_t>(read_value(root_ / "events" / group_ / name / "id")).value_or(0);
  // The program hangs on the event itself, so one CPU's descriptor serves all.
  return Fd(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, -1, 0, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::map<std::string, Tracefs::Profile> Tracefs::profile() const {
  std::map<std::string, Profile> profiles;
  const std::string text = read_file(root_ / "kprobe_profile").value_or("");
  for (const std::string_view line : split(text, "\n")) {
    const auto parts = split(line, " ");
    if (parts.size() != 3) continue;
    profiles[std::string(parts[0])] = {parse_number<uint64_t>(parts[1]).value_or(0),
                                       parse_number<uint64_t>(parts[2]).value_or(0)};
  }
  return profiles;
}

Kprobe::Kprobe(Tracefs& tracefs, const KernelFunction& function, unsigned max_active,
               bpf_program* program)
    : tracefs_(tracefs) {
  // Both steps can fail while the module is being loaded or unloaded.
  for (int tries = 1;; ++tries) {
    try {
      attach(function, max_active, program);
      return;
    } catch (const Error&) {
      if (tries == 5) throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(50 * tries));
    }
  }
}

void Kprobe::attach(const KernelFunction& function, unsigned max_active, bpf_program* program) {
  name_ = tracefs_.define(function, max_active);
  Fd event = tracefs_.open_event(name_);
  if (event) link_ = bpf_program__attach_perf_event(program, event.get());
  if (link_ != nullptr) {
    event.release();
    return;
  }
  const std::string reason = error_text(errno);
  event = Fd();
  tracefs_.remove(name_);
  throw Error(fmt::format("cannot attach to {}: {}", function.name, reason), "");
}

Kprobe::~Kprobe() {
  bpf_link__destroy(link_);
  tracefs_.remove(name_);
}

}  // namespace rdmatrace
