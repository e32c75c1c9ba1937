// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#pragma once

#include <span>

#include "analyzers/file_note.h"

namespace rdmatrace {

// Messages for stderr: one for each fate and reason, with the first few names.
std::string file_notes_text(std::span<const FileNote> notes);

}  // namespace rdmatrace
