// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "loader/kernel/debug_files.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "loader/kernel/debug_file.h"

namespace rdmatrace {
namespace {

// Empty for vmlinux; nothing for a file that is neither that nor a module.
std::optional<std::string> module_in(const Path& file) {
  std::string name = file.filename();
  if (name == "vmlinux" || name == "vmlinux.debug" || name.starts_with("vmlinux-")) return "";
  const size_t end = name.find(".ko");
  const std::string_view rest = std::string_view(name).substr(std::min(end, name.size()));
  if (rest != ".ko" && rest != ".ko.debug" && rest != ".ko.xz" && rest != ".ko.zst")
    return std::nullopt;
  name.resize(end);
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

}  // namespace

DebugFiles::DebugFiles(const Path& given, const std::string& release) {
  const Path installed = "/usr/lib/debug";
  if (!given.empty() && !path_exists(given)) {
    throw Error(fmt::format("--debuginfo {}: no such file or folder", given.string()),
                "give the kernel's build tree, its vmlinux, or a folder of debug files");
  }
  if (!given.empty()) {
    roots_ = {given};
  } else if (!release.empty() && release.find('/') == std::string::npos && release[0] != '.') {
    roots_ = {installed / "lib/modules" / release, installed / "boot" / ("vmlinux-" + release)};
  }
}

DebugFiles::~DebugFiles() = default;

void DebugFiles::list(const Path& root) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::is_regular_file(root, error)) files_->emplace(module_in(root).value_or(""), root);
  for (fs::recursive_directory_iterator
           entry(root, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    // The boot loader's part has a vmlinux too, which is only the unpacker.
    if (entry->path().filename() == "compressed") entry.disable_recursion_pending();
    if (const auto module = module_in(entry->path())) files_->emplace(*module, entry->path());
  }
}

void DebugFiles::refuse(const Path& path, std::string_view why) {
  refusals_.push_back(fmt::format("{} is not used: {}", path.string(), why));
}

DebugFile* DebugFiles::open(const SourceQuery& query) {
  const auto [known, added] = opened_.try_emplace({query.module, query.build_id});
  if (!added) return known->second.get();
  if (!files_) {
    files_.emplace();
    for (const Path& root : roots_) list(root);
  }
  std::optional<std::pair<Path, std::string_view>> refusal;
  for (auto [entry, end] = files_->equal_range(query.module); entry != end; ++entry) {
    auto file = std::make_unique<DebugFile>(entry->second);
    if (!file->has_lines()) {
      refusal.emplace(entry->second, "it has no debug information");
    } else if (!query.build_id.empty() && file->build_id() != query.build_id) {
      refusal.emplace(entry->second, "its build id is not that of the code that ran");
    } else {
      return (known->second = std::move(file)).get();
    }
  }
  if (refusal) refuse(refusal->first, refusal->second);
  return nullptr;
}

std::optional<OwnedEvent> DebugFiles::answer(const SourceQuery& query) {
  DebugFile* file = open(query);
  if (file == nullptr) return std::nullopt;
  const std::optional<uint64_t> start = file->function(query.function, query.size);
  if (!start) {
    // A log has no build ids, so the sizes of its functions must tell.
    if (query.build_id.empty()) {
      refuse(file->path(),
             fmt::format("it has no {} of that size, so it is of another build", query.function));
      opened_[{query.module, query.build_id}].reset();
    }
    return std::nullopt;
  }
  const uint64_t address = *start + query.offset - (query.is_return ? 1 : 0);
  Builder<event::Source> source;
  source->offset = query.offset;
  source.set(&event::Source::module, query.module)
      .set(&event::Source::symbol, query.function)
      .set(&event::Source::places, file->places(address))
      .set(&event::Source::member, file->member(address, query.null_registers, query.null_offset));
  return source;
}

}  // namespace rdmatrace
