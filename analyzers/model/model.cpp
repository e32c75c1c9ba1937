// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/model.h"

namespace rdmatrace {

void Model::push(Event event) {
  if (events++ == 0) start = event.time();
  feed.push(event);
}

}  // namespace rdmatrace
