// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include "analyzers/findings/conclusion.h"
#include "analyzers/model/splats/code_owners.h"

namespace rdmatrace {

// What every explanation of a splat needs: its stacks as a reader wants them, and whose they are.
class SplatStory {
 public:
  SplatStory(const Model& model, const SeenSplat& seen);

  const Model& model;
  const SeenSplat& seen;
  const Splat& splat;
  // Of the task that it is about, with the callers that our return probes hide.
  Frames frames;

  // The innermost frame that is no mere helper, and the innermost of RDMA. Each may be null.
  const Frame* culprit() const { return first_frame(frames, CodeOwner::Part::other); }
  const Frame* ours() const;
  // The name of the first of those two that there is, the other way round, or "the kernel".
  std::string who() const;
  // " in NAME", by the frame of RDMA if there is one; empty if there is no frame.
  std::string in_where() const;
  // The helper that the culprit called; empty if it is the innermost.
  std::string helper() const;

  // Which work item, system call or interrupt, and which operation.
  void tell_how_reached(Finding& finding) const;
  // Without the reporting tool's own frames, and without how every task begins.
  void show(Finding& finding, const std::string& heading, const Frames& stack) const;
  // Cut short or interleaved.
  void tell_flaws(Finding& finding) const;
  // To the owners of the culprit, and of the RDMA code on these stacks.
  std::string advice(std::initializer_list<const Frames*> others = {}) const;
  // With file and line, where those are known.
  Value frame_facts(const Frames& stack) const;

 private:
  void restore_callers();
  std::string operation() const;
};

// "NAME", or "NAME (from CALLER)" where the RDMA code lies further out. Empty if it has no frames.
std::string doer_of(const Frames& frames);
// Without the words that have a digit in them, for a signature.
std::string without_numbers(std::string_view text);

}  // namespace rdmatrace
