// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// Packs files as tar, zip and the compressors do, and attaches them to mails.
#pragma once

#include <string>
#include <vector>

namespace rdmatrace::test {

using Files = std::vector<std::pair<std::string, std::string>>;  // names and contents

// The format is pax, gnutar or zip, and the filter gzip, xz, zstd, bzip2 or none.
std::string archive_of(const Files& files, const char* format = "pax", const char* filter = "none");
std::string compressed(const std::string& bytes, const char* filter);

std::string base64(std::string_view bytes);
std::string mail_with(const std::string& body, const Files& attachments);

}  // namespace rdmatrace::test
