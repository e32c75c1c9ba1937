// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/scrubbing/log_names.h"

#include "analyzers/model/plugins.h"

namespace rdmatrace {

void study_with_wordings(Scrubber& scrubber, Event event) {
  if (const auto* log = event.as<event::Log>()) {
    for (const auto& [sort, name] : known_wordings().names_in(event.text(log->text)))
      scrubber.learn(sort, name);
  }
  scrubber.study(event);
}

}  // namespace rdmatrace
