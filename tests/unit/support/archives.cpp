// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "tests/unit/support/archives.h"

#include <archive.h>
#include <archive_entry.h>
#include <libetpan/mailmime.h>
#include <libetpan/mailmime_write_mem.h>

#include <memory>
#include <stdexcept>

namespace rdmatrace::test {

std::string archive_of(const Files& files, const char* format, const char* filter) {
  std::string bytes;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  const auto append = [](archive*, void* to, const void* data, size_t size) -> la_ssize_t {
    static_cast<std::string*>(to)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  int status = archive_write_set_format_by_name(writer.get(), format);
  if (std::string_view(filter) != "none")
    status |= archive_write_add_filter_by_name(writer.get(), filter);
  status |= archive_write_set_bytes_per_block(writer.get(), 0);
  status |= archive_write_open(writer.get(), &bytes, nullptr, append, nullptr);
  for (const auto& [name, content] : files) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(content));
    status |= archive_write_header(writer.get(), entry.get());
    archive_write_data(writer.get(), content.data(), content.size());
  }
  if ((status | archive_write_close(writer.get())) != ARCHIVE_OK)
    throw std::runtime_error("cannot pack");
  return bytes;
}

std::string compressed(const std::string& bytes, const char* filter) {
  return archive_of({{"file", bytes}}, "raw", filter);
}

std::string base64(std::string_view bytes) {
  const std::unique_ptr<MMAPString, void (*)(MMAPString*)> text(mmap_string_new(""),
                                                                mmap_string_free);
  int column = 0;
  mailmime_base64_write_mem(text.get(), &column, bytes.data(), bytes.size());
  return {text->str, text->len};
}

std::string mail_with(const std::string& body, const Files& attachments) {
  std::string mail =
      "From: A Tester <tester@example.org>\nSubject: resets\nMIME-Version: 1.0\n"
      "Content-Type: multipart/mixed;\n boundary=\"=-a=\"\n\n--=-a=\nContent-Type: text/plain\n\n" +
      body;
  for (const auto& [name, content] : attachments) {
    mail.append("\n--=-a=\nContent-Disposition: attachment; filename=\"").append(name);
    mail.append(
        "\"\nContent-Type: application/octet-stream\nContent-Transfer-Encoding: base64\n\n");
    mail.append(base64(content));
  }
  return mail + "\n--=-a=--\n";
}

}  // namespace rdmatrace::test
