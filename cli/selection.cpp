// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/selection.h"

#include "traces/error.h"

namespace rdmatrace {

void read_selection(Input& input, const Selection& selection, const EventSink& sink) {
  if (!selection.is_whole()) throw Error("only a whole trace can be exported", "");
  input.read(sink);
}

}  // namespace rdmatrace
