// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/scrub/forms.h"

#include <algorithm>

#include "base/strings.h"

namespace rdmatrace {

static bool is_listed(const std::vector<std::string_view>& list, std::string_view word) {
  return std::find(list.begin(), list.end(), word) != list.end();
}

// There are too many endings to list, and files, units, sysctls and symbols have dots too.
bool is_domain_name(std::string_view word) {
  static const auto common_endings = split(
      "app arpa biz cloud com corp dev edu example gov home info internal intra intranet lab lan "
      "local localdomain mil net network online org private site systems tech test xyz",
      " ");
  static const auto other_endings = split(
      "bin cold conf constprop db device fw gz img isra json ko llvm localalias log md mount part "
      "py rs scope service sh slice so socket target timer txt xz zst",
      " ");
  static const auto sysctls = split("dev fs kernel net sunrpc vm", " ");
  const std::string lower = lower_case(word);
  const auto labels = split(lower, ".");
  if (labels.size() < 2 || lower.ends_with('.')) return false;
  const std::string_view ending = labels.back();
  if (is_listed(common_endings, ending)) return true;
  if (ending.size() < 2 ||
      ending.find_first_not_of("abcdefghijklmnopqrstuvwxyz") != std::string_view::npos ||
      is_listed(other_endings, ending) || is_listed(sysctls, labels.front()))
    return false;
  // Not a version, such as 5.14.0-1.el9.aarch or 1.2.rc.
  const bool has_name =
      labels[labels.size() - 2].find_first_not_of("0123456789-") != std::string_view::npos;
  return has_name && (ending.size() == 2 || labels.size() > 2 || contains(lower, "@"));
}

bool is_public_path(std::string_view path) {
  static const auto roots = split("bin boot etc init lib lib64 proc sbin scrubbed sys usr", " ");
  const auto parts = split(path, "/");
  if (parts.empty()) return true;
  return path.starts_with('/') &&
         (is_listed(roots, parts[0]) || (parts[0] == "dev" && parts.size() <= 2));
}

std::string_view private_part_of_path(std::string_view path) {
  const auto is_source = [&](std::string_view ending) { return path.ends_with(ending); };
  static const auto endings = split(".c .h .S .rs", " ");
  if (std::none_of(endings.begin(), endings.end(), is_source))
    return is_public_path(path) ? "" : path;
  size_t tree = std::string_view::npos;
  for (const char* folder :
       {"/arch/", "/block/", "/drivers/", "/fs/", "/include/", "/mm/", "/net/"})
    tree = std::min(tree, path.find(folder, 1));
  // People name their own folders so too.
  for (const char* folder : {"/kernel/", "/lib/", "/"}) {
    if (tree == std::string_view::npos) tree = path.rfind(folder);
  }
  return path.substr(0, tree);
}

}  // namespace rdmatrace
