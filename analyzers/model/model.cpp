// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/model/model.h"

#include "analyzers/model/common_sessions.h"
#include "analyzers/model/protocol.h"

namespace rdmatrace {

Model::Model() {
  follow_common_sessions(*this);
  for (const Protocol* protocol : all_protocols()) {
    if (protocol->follow != nullptr) protocol->follow(*this);
  }
  operations.on_end([this](const OperationPtr& operation) {
    // A protocol without sessions of its own still says whom its operations are for.
    if (operation->protocol != nullptr && !operation->qp &&
        operation->kind != Operation::Kind::target_release && !operation->subject.empty())
      activity.note_session(operation->subject);
  });
}

void Model::push(Event event) {
  if (events++ == 0) start = event.time();
  feed.push(event);
}

}  // namespace rdmatrace
