// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Whose code a frame is.
#pragma once

#include <string>

#include "logs/splats/frame.h"

namespace rdmatrace {

struct CodeOwner {
  enum class Part {
    other,
    helper,     // locks, lists, allocators and the tools that report: only the messenger
    neighbour,  // of a driver or a protocol, but also at work without RDMA
    rdma,
  };

  Part part = Part::other;
  std::string name = {};  // the module, if that is known
  std::string_view mailing_list = {};
};

// By its module. The names of built-in code must tell.
CodeOwner owner_of(const Frame& frame);

// The innermost that is at least that near to RDMA; null if there is none.
const Frame* first_frame(const Frames& frames, CodeOwner::Part least);

// Those that the unwinder vouches for, unless the others are all that leads to RDMA.
Frames trusted_frames(const Frames& frames);

}  // namespace rdmatrace
