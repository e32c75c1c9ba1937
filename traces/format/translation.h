// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <string_view>
#include <vector>

#include "traces/events/schema.h"

namespace rdmatrace {

void swap_bytes(rt_header& header);

// Carries one kind of event from a file's layout and byte order into this build's.
// Fields that the file lacks are zero; fields that this build lacks are left out.
class Translation {
 public:
  // `fields` and `size` are those of the file's schema event.
  Translation(const EventSchema& schema, std::string_view fields, size_t size, bool swap);

  size_t stored_size() const { return stored_size_; }
  bool is_identity() const { return identity_; }
  // The header must already be in this machine's byte order.
  OwnedEvent apply(Event stored) const;

 private:
  struct Move {
    const Field* field;
    size_t from;
  };

  const EventSchema* schema_;
  std::vector<Move> moves_;
  size_t stored_size_;
  bool swap_;
  bool identity_;
};

}  // namespace rdmatrace
