// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "logs/forms/mail.h"

#include <fmt/format.h>
#include <libetpan/mailmime.h>
#include <libetpan/mmapstring.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/error.h"
#include "base/strings.h"
#include "logs/forms/html.h"
#include "logs/text.h"

namespace rdmatrace {
namespace {

bool is_mime_field(std::string_view line) {
  return starts_in_any_case(line, "content-") && contains(line.substr(0, 26), ":");
}

// Up to the first line for which `ends` holds. That also gets the text behind the line.
template <typename Test>
std::string_view lines_before(std::string_view text, Test ends) {
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    if (ends(line, rest)) return text.substr(0, line.data() - text.data());
  }
  return text;
}

// In a mailbox, each mail begins with "From " and a header field.
bool begins_a_mail(std::string_view line, std::string_view behind) {
  const std::string_view field = behind.substr(0, 80);
  return line.starts_with("From ") && field.find(':') < field.find_first_of(" \n");
}

// The parser would drop what follows the closing line of the parts.
size_t length_of_parts(std::string_view header, std::string_view body) {
  constexpr std::string_view kKey = "boundary=";
  const size_t key = header.find(kKey);
  std::string_view boundary = key == std::string_view::npos ? "" : header.substr(key + kKey.size());
  const bool quoted = boundary.starts_with('"');
  boundary.remove_prefix(quoted ? 1 : 0);
  const std::string end =
      fmt::format("--{}--", boundary.substr(0, boundary.find_first_of(quoted ? "\"" : "; \r\n")));
  bool closed = false;
  const auto ends = [&](std::string_view line, std::string_view behind) {
    return std::exchange(closed, !boundary.empty() && starts_in_any_case(line, end)) ||
           begins_a_mail(line, behind);
  };
  return lines_before(body, ends).size();
}

// The length of the body, which a part that was cut out of its mail does not tell. Nothing if the
// body is plain text.
std::optional<size_t> encoded_length(const std::string& header, std::string_view body) {
  constexpr std::string_view kBase64 =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
  if (contains(header, "multipart/")) return length_of_parts(header, body);
  if (contains(header, "base64")) {
    return lines_before(body,
                        [&](std::string_view line, std::string_view) {
                          return trim(line).find_first_not_of(kBase64) != std::string_view::npos;
                        })
        .size();
  }
  if (!contains(header, "quoted-printable") && !contains(header, "text/html")) return std::nullopt;
  return lines_before(body,
                      [](std::string_view line, std::string_view behind) {
                        return begins_a_mail(line, behind) || is_mime_field(line);
                      })
      .size();
}

// The parser recurses into parts, and into the comments of a header field.
void insist_on_structure(std::string_view mail, const std::string& name) {
  constexpr size_t kMaxContainers = 256;
  constexpr size_t kMaxParts = 100'000;
  constexpr ptrdiff_t kMaxComments = 4096;
  insist_on_lines(mail, name);
  size_t containers = 0;
  size_t parts = 0;
  ptrdiff_t comments = 0;
  while (!mail.empty()) {
    const std::string line = lower_case(take_line(mail));
    containers += contains(line, "multipart") || contains(line, "rfc822") ? 1 : 0;
    parts += line.starts_with("--") ? 1 : 0;
    if (line.find_first_of(" \t") != 0) comments = 0;
    for (const char c : line) {
      if (comments <= kMaxComments) comments += c == '(' ? 1 : c == ')' && comments > 0 ? -1 : 0;
    }
    if (containers > kMaxContainers || parts > kMaxParts || comments > kMaxComments) {
      throw Error(name + " is a mail of too many parts, or nested too deeply",
                  "save the attachments that matter as files");
    }
  }
}

std::string decode(std::string_view data, int encoding) {
  // Above this size the library would decode into a temporary file.
  mmap_string_set_ceil(SIZE_MAX);
  size_t at = 0;
  char* bytes = nullptr;
  size_t size = 0;
  if (data.empty()) return "";
  if (mailmime_part_parse(data.data(), data.size(), &at, encoding, &bytes, &size) != 0)
    throw std::bad_alloc();
  const std::unique_ptr<char, void (*)(char*)> owner(bytes, mailmime_decoded_part_free);
  return {bytes, size};
}

std::string_view bytes_of(const mailmime_data* data) {
  if (data == nullptr || data->dt_data.dt_text.dt_data == nullptr) return "";
  return {data->dt_data.dt_text.dt_data, data->dt_data.dt_text.dt_length};
}

// Without a dividing line the library makes one part of it all, behind a negative length.
std::string_view preamble_of(const mailmime& list) {
  const mailmime_data* preamble = list.mm_data.mm_multipart.mm_preamble;
  if (preamble != nullptr && preamble->dt_data.dt_text.dt_length > list.mm_length) return "";
  return bytes_of(preamble);
}

bool has_subtype(const mailmime& part, const char* subtype) {
  return part.mm_content_type != nullptr &&
         strcasecmp(part.mm_content_type->ct_subtype, subtype) == 0;
}

// The closing line of the outermost list of parts that lacks it; empty if none does.
std::string missing_end(const mailmime* part) {
  while (part != nullptr && part->mm_type != MAILMIME_SINGLE) {
    if (part->mm_type == MAILMIME_MESSAGE) {
      part = part->mm_data.mm_message.mm_msg_mime;
      continue;
    }
    const std::unique_ptr<char, decltype(&free)> boundary(
        mailmime_extract_boundary(part->mm_content_type), free);
    std::string end = fmt::format("--{}--", boundary ? boundary.get() : "");
    if (boundary && !contains({part->mm_mime_start, part->mm_length}, end)) return end;
    const clistiter* last = clist_end(part->mm_data.mm_multipart.mm_mp_list);
    part = last == nullptr ? nullptr : static_cast<const mailmime*>(last->data);
  }
  return "";
}

class MailReader {
 public:
  explicit MailReader(const std::string& name) : name_(name) {}

  void read(std::string_view text) {
    constexpr int kMaxMended = 4;
    insist_on_structure(text, name_);
    Parsed top = parse(text);
    // The parser drops a part that has no end.
    std::string ends;
    std::string mended;
    for (int level = 0; level < kMaxMended; ++level) {
      const std::string end = missing_end(top.get());
      if (end.empty()) break;
      mail.is_cut_off = true;
      top.reset();
      mended = std::string(text) + ends.insert(0, "\n" + end + "\n");
      top = parse(mended);
    }
    add(*top);
  }

  Mail mail;

 private:
  using Parsed = std::unique_ptr<mailmime, void (*)(mailmime*)>;

  Parsed parse(std::string_view text) const {
    size_t at = 0;
    mailmime* top = nullptr;
    if (mailmime_parse(text.data(), text.size(), &at, &top) == 0) return {top, mailmime_free};
    throw Error(name_ + " is a mail that cannot be read",
                "save its text and its attachments as files");
  }

  void add(const mailmime& part) {  // NOLINT(misc-no-recursion): the depth is limited
    if (part.mm_type == MAILMIME_SINGLE) return add_single(part);
    if (part.mm_type == MAILMIME_MESSAGE) {
      if (const mailmime* inner = part.mm_data.mm_message.mm_msg_mime) add(*inner);
      return;
    }
    mail.text.append(preamble_of(part)).push_back('\n');
    bool has_plain = false;
    for (clistiter* it = clist_begin(part.mm_data.mm_multipart.mm_mp_list); it != nullptr;
         it = it->next) {
      const auto& inner = *static_cast<const mailmime*>(it->data);
      if (!has_plain || !has_subtype(inner, "html")) add(inner);
      has_plain |= has_subtype(part, "alternative") && has_subtype(inner, "plain");
    }
  }

  void add_single(const mailmime& part) {
    const mailmime_data* data = part.mm_data.mm_single;
    if (data == nullptr) return;
    std::string bytes = decode(bytes_of(data), data->dt_encoding);
    mailmime_single_fields fields{};
    mailmime_single_fields_init(&fields, part.mm_mime_fields, part.mm_content_type);
    const char* file = fields.fld_disposition_filename != nullptr ? fields.fld_disposition_filename
                                                                  : fields.fld_content_name;
    if (file == nullptr && (has_subtype(part, "plain") || has_subtype(part, "html"))) {
      bytes = from_utf16(std::move(bytes), name_);
      mail.text += has_subtype(part, "html") ? text_of_html(bytes, name_) : bytes;
      mail.text += "\n\n";
      return;
    }
    mail.attachments.push_back(
        {file != nullptr ? file : fmt::format("attachment {}", mail.attachments.size() + 1),
         std::move(bytes)});
  }

  const std::string& name_;
};

}  // namespace

Mail open_mail(std::string text, const std::string& name) {
  MailReader reader(name);
  size_t copied = 0;
  for (size_t at = 0; at < text.size();) {
    const std::string_view all = text;
    at += lines_before(all.substr(at), [](auto line, auto) { return is_mime_field(line); }).size();
    const std::string_view header =
        lines_before(all.substr(at), [](auto line, auto) { return trim(line).empty(); });
    const std::optional<size_t> body =
        encoded_length(lower_case(header), all.substr(at + header.size()));
    if (!body) {
      at += header.size();
      continue;
    }
    reader.mail.text.append(text, copied, at - copied);
    reader.read(all.substr(at, header.size() + *body));
    copied = at += header.size() + *body;
  }
  if (copied == 0) return {std::move(text), {}};
  reader.mail.text.append(text, copied);
  return std::move(reader.mail);
}

std::string decode_quoted_printable(std::string_view text) {
  return decode(text, MAILMIME_MECHANISM_QUOTED_PRINTABLE);
}

}  // namespace rdmatrace
