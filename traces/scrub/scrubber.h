// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "traces/events/schema.h"
#include "traces/scrub/text_scrubber.h"

namespace rdmatrace {

// Makes events fit for a public list. Study every event of every trace, settle, and then scrub.
class Scrubber {
 public:
  Scrubber() = default;
  Scrubber(const Scrubber&) = delete;
  Scrubber& operator=(const Scrubber&) = delete;

  void study(Event event);
  // A name that a line of a known wording gives away. `sort` is nqn, host, path or serial.
  void learn(std::string_view sort, std::string_view name);
  void settle() { addresses_.settle(); }
  // Built anew from the fields that this release knows, so nothing else can slip through.
  OwnedEvent scrub(Event event);
  const std::set<std::string>& spared_names() const { return names_.spared(); }

 private:
  void study_ranges(Event event, const EventSchema& schema);
  void study_setting(const event::Setting& setting);
  std::string text(Event event, const Field& field);
  std::string log_line(const event::Log& log);
  std::string command_line(std::string_view command);

  Pseudonyms names_;
  AddressMap addresses_;
  TextScrubber text_{names_, addresses_};
};

}  // namespace rdmatrace
