// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/probes/bpf_object.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "base/console.h"
#include "base/error.h"

namespace rdmatrace {
namespace {

int print_if_debugging(libbpf_print_level level, const char* format, va_list args) {
  static const bool debugging = std::getenv("RDMATRACE_DEBUG") != nullptr;  // NOLINT(*-mt-unsafe)
  char* text = nullptr;
  if (!debugging || level == LIBBPF_DEBUG || vasprintf(&text, format, args) < 0) return 0;
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  write_stderr(text);
  return 0;
}

Error load_error(const std::string& object, int error) {
  return {"the kernel refuses the BPF programs for " + object + ": " + error_text(error),
          "Linux 5.10 or later with CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS is needed; "
          "RDMATRACE_DEBUG=1 shows the verifier's log"};
}

void prepare_map(bpf_map* map, const rt_config& config, const SharedMaps& shared) {
  const std::string name = bpf_map__name(map);
  if (const auto found = shared.find(name); found != shared.end()) {
    bpf_map__reuse_fd(map, found->second.get());
  } else if (name == "cpus") {
    bpf_map__set_max_entries(map, config.cpus);
  } else if (name.starts_with("shared_timing_") && config.timing == 0) {
    bpf_map__set_max_entries(map, 1);
  } else if (name.ends_with(".rodata") &&
             bpf_map__set_initial_value(map, &config, sizeof(config)) != 0) {
    throw Error("a BPF object has constants besides its configuration", "report this as a bug");
  }
}

std::set<std::string> type_names(const bpf_object* object) {
  std::set<std::string> names;
  const btf* types = bpf_object__btf(object);
  for (uint32_t id = 1; id < btf__type_cnt(types); ++id) {
    const btf_type* type = btf__type_by_id(types, id);
    // Programs reach no field through a typedef or an enum of their own.
    if (btf_is_composite(type) && type->name_off != 0)
      names.emplace(btf__name_by_offset(types, type->name_off));
  }
  return names;
}

}  // namespace

BpfObject::Handle BpfObject::open(const Source& source, const Fd& btf, const SharedMaps& shared) {
  libbpf_set_print(print_if_debugging);
  const std::string btf_path = btf.path();
  bpf_object_open_opts options{};
  options.sz = sizeof(options);
  options.object_name = source.name.c_str();
  options.btf_custom_path = btf_path.c_str();
  Handle object(bpf_object__open_mem(source.image.data(), source.image.size(), &options),
                bpf_object__close);
  if (!object) throw load_error(source.name, errno);
  bpf_map* map = nullptr;
  bpf_object__for_each_map(map, object.get()) prepare_map(map, source.config, shared);
  return object;
}

bool BpfObject::load(bpf_object* object, const std::set<std::string>& programs) {
  bpf_program* program = nullptr;
  bpf_object__for_each_program(program, object) {
    bpf_program__set_autoload(program, programs.contains(bpf_program__name(program)));
  }
  return bpf_object__load(object) == 0;
}

BpfObject::BpfObject(const Source& source, SharedMaps& shared)
    : object_(nullptr, bpf_object__close), cpu_count_(source.config.cpus) {
  // libbpf takes BTF only from a file, which it reads when it loads the object.
  const Fd btf(memfd_create("btf", MFD_CLOEXEC));
  object_ = open(source, btf, shared);
  if (!write_all(btf.get(), source.types(type_names(object_.get()))))
    throw load_error(source.name, errno);
  std::set<std::string> wanted;
  bool all_or_none = false;
  bpf_program* program = nullptr;
  bpf_object__for_each_program(program, object_.get()) {
    const std::string name = bpf_program__name(program);
    const bool probe = name.starts_with("enter_") || name.starts_with("leave_");
    if (probe && !source.probe_programs.contains(name)) continue;
    wanted.insert(name);
    if (bpf_program__type(program) != BPF_PROG_TYPE_TRACING) continue;
    all_or_none = true;
    const std::string& function = source.probe_programs.at(name);
    if (bpf_program__set_attach_target(program, 0, function.c_str()) != 0)
      throw Error("found no BTF for " + function, "");
  }
  // One program that reads a field which this kernel lacks must not cost the others.
  if (!load(object_.get(), wanted)) {
    if (all_or_none) throw Error("the kernel refuses such programs: " + error_text(errno), "");
    for (const std::string& name : wanted) {
      if (!load(open(source, btf, shared).get(), {name})) refused_.insert(name);
    }
    for (const std::string& name : refused_) wanted.erase(name);
    object_ = open(source, btf, shared);
    if (!load(object_.get(), wanted)) throw load_error(source.name, errno);
  }

  bpf_map* map = nullptr;
  bpf_object__for_each_map(map, object_.get()) {
    const std::string name = bpf_map__name(map);
    if (name.starts_with("shared_") && !shared.contains(name)) {
      shared.emplace(name, fcntl(bpf_map__fd(map), F_DUPFD_CLOEXEC, 0));
    }
  }
  cpus_.emplace(map_fd("cpus"), cpu_count_ * sizeof(rt_cpu));
}

bpf_program* BpfObject::program(const std::string& name) const {
  bpf_program* found = bpf_object__find_program_by_name(object_.get(), name.c_str());
  return found != nullptr && bpf_program__autoload(found) ? found : nullptr;
}

int BpfObject::map_fd(const char* name) const {
  return bpf_object__find_map_fd_by_name(object_.get(), name);
}

std::optional<uint32_t> BpfObject::run(const std::string& name,
                                       std::initializer_list<uint64_t> args) const {
  const bpf_program* found = program(name);
  if (found == nullptr) return std::nullopt;
  bpf_test_run_opts options{};
  options.sz = sizeof(options);
  options.ctx_in = std::data(args);
  options.ctx_size_in = args.size() * sizeof(uint64_t);
  if (bpf_prog_test_run_opts(bpf_program__fd(found), &options) != 0) return std::nullopt;
  return options.retval;
}

rt_hook_counters BpfObject::counters(Hook hook) const {
  rt_hook_counters sum{};
  for (uint32_t cpu = 0; cpu < cpu_count_; ++cpu) {
    const volatile rt_hook_counters& one = cpus_->as<const rt_cpu>()[cpu].hooks[index_of(hook)];
    sum.runs[0] += one.runs[0];
    sum.runs[1] += one.runs[1];
    sum.ring_full += one.ring_full;
    sum.map_full += one.map_full;
    sum.suppressed += one.suppressed;
  }
  return sum;
}

}  // namespace rdmatrace
