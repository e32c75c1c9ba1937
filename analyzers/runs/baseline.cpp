// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/runs/baseline.h"

#include "base/error.h"
#include "base/json.h"

namespace rdmatrace {
namespace {

// As a signature reads after it has been through a report, which holds only valid UTF-8.
std::string as_reported(const std::string& text) {
  return Json::parse(Json(text).dump(-1, ' ', true, Json::error_handler_t::replace));
}

}  // namespace

Baseline::Baseline(std::string_view json, const std::string& name) {
  const auto refusal = [&] {
    return Error(name + " is not a report in JSON",
                 "make a baseline with `rdmatrace analyze --json TRACE > FILE`");
  };
  const auto shallow = [&](int depth, Json::parse_event_t, const Json&) {
    constexpr int kMaxDepth = 32;
    if (depth > kMaxDepth) throw refusal();
    return true;
  };
  try {
    const Json report = Json::parse(json, shallow);
    // What was known then is still known.
    for (const char* list : {"findings", "known"}) {
      if (!report.at(list).is_array()) throw refusal();
      for (const Json& finding : report.at(list)) {
        for (const Json& run : finding.at("runs")) {
          variants_[{finding.at("kind").get<std::string>(),
                     finding.at("signature").get<std::string>(), run.at("test").get<std::string>()}]
              .insert(run.at("variant").get<std::string>());
        }
      }
    }
  } catch (const Json::exception&) {
    throw refusal();
  }
}

bool Baseline::knows(const std::string& kind, const std::string& signature, const std::string& test,
                     const std::string& variant) const {
  const auto found = variants_.find({kind, as_reported(signature), as_reported(test)});
  return found != variants_.end() && (variant.empty() || found->second.contains("") ||
                                      found->second.contains(as_reported(variant)));
}

}  // namespace rdmatrace
