// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/send_queue_waits.h"

#include <fmt/format.h>

#include "analyzers/model/plugins.h"
#include "base/strings.h"
#include "base/text.h"

namespace rdmatrace {

SendQueueWaits::SendQueueWaits(Model& model) {
  model.feed.on<event::Setting>([this](const event::Setting& e) {
    constexpr size_t kMaxScopes = 1024;
    if (text_of(e, e.key) != "send_queue_waits" || by_scope_.size() == kMaxScopes) return;
    const std::string_view value = text_of(e, e.value);
    const uint64_t reading = parse_number<uint64_t>(value.substr(0, value.find(' '))).value_or(0);
    // One that is not there at the start has begun at 0.
    const bool old = e.occasion == RT_AT_START || Event(e.header).has(RT_RESTATED);
    Waits& waits = by_scope_[std::string(text_of(e, e.scope))];
    if (waits.risen == 0 && (old || waits.since == Time())) waits.since = time_of(e);
    if (!old && reading > waits.reading) {
      waits.risen += reading - waits.reading;
      waits.until = time_of(e);
    }
    waits.reading = reading;
    waits.or_more = value.ends_with(" or more");
  });
}

void SendQueueWaits::conclude(Conclusion& conclusion) const {
  for (const auto& [scope, waits] : by_scope_) {
    const size_t slash = scope.find('/');
    const Protocol* protocol = protocol_named(scope.substr(0, slash));
    if (waits.risen == 0 || protocol == nullptr) continue;
    const bool server = slash == std::string::npos;
    Finding& finding = conclusion.add(
        fmt::format("the {} {} waited {}{} for room in its send queue", protocol->title,
                    server ? "server" : "client of " + scope.substr(slash + 1),
                    counted(waits.risen, "time"), waits.or_more ? " or more" : ""),
        waits.since, waits.until);
    finding.signature = fmt::format("{} {} waits", protocol->name, server ? "server" : "client");
    finding.severity = Severity::warning;
    // Waiting is how it should deal with that. One that lasts shows as a timeout.
    finding.recovered = true;
    finding.facts = {{"side", "send"}, {"waits", waits.risen}};
    finding.advice = protocol->remedies.full_send_queue;
  }
}

}  // namespace rdmatrace
