// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// MIME: one mail, a mailbox of them, or a part that somebody pasted with its header.
#pragma once

#include <string>
#include <vector>

namespace rdmatrace {

struct Mail {
  struct Attachment {
    std::string name;
    std::string bytes;
  };

  std::string text;  // all that is shown inline, decoded
  std::vector<Attachment> attachments;
  bool is_cut_off = false;
};

// Text that has no encoded part stays as it is. `name` is for the errors.
Mail open_mail(std::string text, const std::string& name);

std::string decode_quoted_printable(std::string_view text);

}  // namespace rdmatrace
