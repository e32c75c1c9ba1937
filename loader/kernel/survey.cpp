// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/survey.h"

#include <bpf/btf.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/strings.h"
#include "loader/kernel/kernel_types.h"
#include "loader/kernel/modules.h"

namespace rdmatrace {
namespace {

// Empty if there is no such struct.
std::set<std::string> members_in_btf(const std::string& whole_btf, const char* name) {
  const std::unique_ptr<btf, decltype(&btf__free)> types(
      btf__new(whole_btf.data(), whole_btf.size()), btf__free);
  const int id = types ? btf__find_by_name_kind(types.get(), name, BTF_KIND_STRUCT) : -1;
  if (id < 0) return {};
  const btf_type* type = btf__type_by_id(types.get(), id);
  std::set<std::string> names;
  for (const btf_member& member : std::span(btf_members(type), btf_vlen(type))) {
    if (const char* text = btf__name_by_offset(types.get(), member.name_off)) names.insert(text);
  }
  return names;
}

Survey::Probe foresee_probe(const HookInfo& hook, const std::vector<std::string_view>& functions,
                            bool has_types, size_t page_size) {
  if (!is_needed(hook, {page_size})) return {RT_PROBE_UNNEEDED};
  if (!choose_symbol(hook, functions)) {
    return {RT_PROBE_UNAVAILABLE,
            fmt::format("{} has no symbol {}", hook.module, split(hook.symbols, " ").front())};
  }
  return {RT_PROBE_ARMED, has_types ? "" : fmt::format("{} has no BTF", hook.module)};
}

Requirement module_requirement(bool has_core, const std::vector<std::string>& without_types) {
  using State = Requirement::State;
  if (!has_core) {
    return {"modules", State::warning, "ib_core is neither loaded, built in nor installed",
            "install this kernel's modules, or build it with CONFIG_INFINIBAND"};
  }
  if (without_types.empty()) return {"modules", State::ok, "ib_core is there, and all have BTF"};
  return {"modules", State::warning, fmt::format("no BTF for {}", fmt::join(without_types, ", ")),
          "boot a kernel built with CONFIG_DEBUG_INFO_BTF_MODULES=y, or give record --btf"};
}

std::string why_no_pinning(const KernelSymbols& symbols, bool has_types) {
  const std::vector<std::string_view>& functions = symbols.functions_of(kCoreKernel);
  const auto has = [&](std::string_view name) {
    return std::find(functions.begin(), functions.end(), name) != functions.end();
  };
  if (!has("register_ftrace_direct")) return "this kernel cannot attach fentry to a module";
  if (!has("get_func_arg")) return "this kernel's fentry cannot read arguments by their number";
  return has_types ? "" : "ib_core has no BTF";
}

void survey_modules(const RecordingProfiles& profiles, const Path& root, Survey& survey) {
  Modules modules(root, survey.release);
  std::set<std::string> names;
  for (const HookInfo& hook : all_hooks()) {
    if (!is_driver_op(hook.hook)) names.emplace(hook.module);
  }
  bool has_core = false;
  std::vector<std::string> without_types;
  for (const std::string& name : names) {
    const Modules::Found found = modules.find(name);
    const bool present = found.place != Modules::Place::absent;
    const bool has_types = found.place == Modules::Place::built_in || !found.build.btf.empty();
    const std::vector<std::string_view> functions = modules.functions_of(found);
    for (const HookInfo& hook : all_hooks()) {
      if (hook.module != name) continue;
      survey.probes[hook.hook] = present
                                     ? foresee_probe(hook, functions, has_types, survey.page_size)
                                     : Survey::Probe{RT_PROBE_NO_MODULE};
    }
    if (!present) continue;
    has_core |= name == "ib_core";
    if (!has_types) without_types.push_back(name);
    for (const RecordingProfile& profile : profiles) {
      if (profile.module == name && profile.survey) profile.survey(root, found.build, survey);
    }
  }
  // Any other module without types merely stays on kprobes.
  survey.why_no_pinning = why_no_pinning(
      modules.symbols(), std::count(without_types.begin(), without_types.end(), "ib_core") == 0);
  survey.requirements.push_back(module_requirement(has_core, without_types));
  if (const auto ofed = examine_ofed(root, survey.release, without_types.empty())) {
    // No other kernel would help.
    if (!without_types.empty()) survey.requirements.back().fix = "see `ofed`";
    survey.requirements.push_back(*ofed);
  }
}

// Not the ports' state or rate: those ask the driver, which may log or block.
Survey::Device survey_device(const RecordingProfiles& profiles, const Path& folder) {
  Survey::Device device{folder.filename(), link_name(folder / "device/driver"),
                        read_value(folder / "fw_ver")};
  // The `device` link of a software device, if it has one, leads to its network card.
  for (const RecordingProfile& profile : profiles) {
    if (device.is_software || !profile.owns_device || !profile.owns_device(folder)) continue;
    device.driver = profile.module;
    device.is_software = true;
  }
  for (const Path& port : list_directory(folder / "ports")) {
    device.ports.push_back(
        {port.filename(), read_value(port / "link_layer"), read_value(port / "gid_attrs/ndevs/0")});
  }
  return device;
}

}  // namespace

std::set<std::string> members_of_struct(const Path& root, const std::string& module,
                                        const ModuleBuild& build, const std::string& name) {
  try {
    return members_in_btf(KernelTypes(root, "").excerpt(module, build, {name}), name.c_str());
  } catch (const Error&) {
    return {};  // The requirement "btf" says why.
  }
}

Survey survey_machine(const RecordingProfiles& profiles, const Path& root,
                      const std::string& release, size_t page_size) {
  Survey survey{release, page_size, examine_requirements(root, release)};
  survey_modules(profiles, root, survey);
  for (const Path& folder : list_directory(root / "sys/class/infiniband")) {
    survey.devices.push_back(survey_device(profiles, folder));
  }
  return survey;
}

}  // namespace rdmatrace
