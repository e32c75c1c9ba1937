// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/recording.h"

#include <algorithm>

#include "base/strings.h"

namespace rdmatrace {

Recording::Recording(Feed& feed) {
  feed.on<event::Environment>([this](const event::Environment& e) {
    machine_ = {std::string(text_of(e, e.release)),
                std::string(text_of(e, e.arch)),
                std::string(text_of(e, e.command)),
                e.page_size,
                e.cpus,
                e.taint,
                std::string(text_of(e, e.host))};
    light_ = e.light != 0;
  });
  feed.on<event::Symbol>([this](const event::Symbol& e) {
    symbols_[e.id] = {std::string(text_of(e, e.name)), std::string(text_of(e, e.module))};
  });
  feed.on<event::Probe>([this](const event::Probe& e) {
    const Probe* known = probe(to_hook(e.probe));
    if (known != nullptr && known->state == RT_PROBE_UNAVAILABLE) return;
    probes_[to_hook(e.probe)] = {e.state, e.symbol, std::string(text_of(e, e.reason))};
  });
  feed.on<event::Loss>([this](const event::Loss& e) {
    // A hook of a later release is needed by no check of this one, but its losses count.
    const Hook hook = e.probe < kHookCount ? to_hook(e.probe) : Hook::module_init;
    Loss& loss = losses_[{hook, e.cause}];
    loss.count += e.count;
    loss.last = time_of(e);
  });
  feed.on<event::Hits>([this](const event::Hits& e) {
    uint64_t& count = suppressed_[to_hook(e.probe)];
    count = std::max<uint64_t>(count, e.suppressed);
  });
  feed.on<event::Setting>([this](const event::Setting& e) {
    settings_[std::string(text_of(e, e.scope))][std::string(text_of(e, e.key))] =
        text_of(e, e.value);
  });
  feed.on<event::Cut>([this](const event::Cut& e) {
    cuts_[e.reason] += e.events;
    for (const std::string_view kind : split(text_of(e, e.unkept), " ")) unkept_.emplace(kind);
  });
  feed.on<event::End>([this](const event::End& e) { end_ = e; });
}

const Recording::Symbol& Recording::symbol(uint32_t id) const {
  static const Symbol unknown;
  const auto found = symbols_.find(id);
  return found == symbols_.end() ? unknown : found->second;
}

const Recording::Probe* Recording::probe(Hook hook) const {
  const auto found = probes_.find(hook);
  return found == probes_.end() ? nullptr : &found->second;
}

bool Recording::leaves_out(Hook hook) const {
  if (!light_ || !is_on_io_path(hook)) return false;
  const Probe* known = probe(hook);
  return known == nullptr || known->state == RT_PROBE_UNAVAILABLE;
}

std::map<std::string, std::string> Recording::pinning() const {
  const auto found = settings_.find("pinned");
  return found == settings_.end() ? std::map<std::string, std::string>() : found->second;
}

bool Recording::lost_since(Hook hook, Time since) const {
  return std::any_of(losses_.begin(), losses_.end(), [&](const auto& entry) {
    const auto& [lost_hook, cause] = entry.first;
    return (lost_hook == hook || lost_hook == Hook::none) && cause != RT_LOSS_LOG_OVERRUN &&
           entry.second.last >= since;
  });
}

uint64_t Recording::suppressed(Hook hook) const {
  const auto found = suppressed_.find(hook);
  return found == suppressed_.end() ? 0 : found->second;
}

std::optional<Time> Recording::trace_end() const {
  const auto end = parse_number<uint64_t>(setting("console", "alone_after_ns"));
  return end ? std::optional(to_time(*end)) : std::nullopt;
}

std::string Recording::setting(const std::string& scope, const std::string& key) const {
  const auto values = settings_.find(scope);
  if (values == settings_.end()) return "";
  const auto value = values->second.find(key);
  return value == values->second.end() ? "" : value->second;
}

}  // namespace rdmatrace
