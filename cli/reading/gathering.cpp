// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "cli/reading/gathering.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "analyzers/model/plugins.h"
#include "base/error.h"
#include "logs/forms/mail.h"
#include "logs/forms/other_files.h"
#include "logs/text.h"
#include "traces/format/reader.h"

// NOLINTBEGIN(misc-no-recursion): the nesting is limited
namespace rdmatrace {
namespace {

namespace fs = std::filesystem;

constexpr size_t kUnpackBlock = 65536;

// It ends the whole reading, and not only that of one member.
struct PastLimit : Error {
  PastLimit(const std::string& name, const std::string& what)
      : Error(fmt::format("at {}, the input has {}", name, what),
              "unpack it yourself, and give the files that matter") {}
};

class MemoryStream : private std::streambuf, public std::istream {
 public:
  MemoryStream(std::shared_ptr<std::string> bytes, size_t offset)
      : std::istream(this), bytes_(std::move(bytes)) {
    setg(bytes_->data(), bytes_->data() + offset, bytes_->data() + bytes_->size());
  }

 private:
  std::shared_ptr<std::string> bytes_;
};

Error cannot_read(const std::string& path, int error) {
  return {fmt::format("cannot read {}: {}", path, error_text(error)),
          error == EACCES ? "a trace is private to the user who recorded it; chown it, or use sudo"
                          : "give the file that `rdmatrace record` wrote, or a kernel log"};
}

// Also one with a damaged header.
bool starts_as_trace(std::string_view bytes) {
  try {
    const auto start = open_memory(std::string(bytes.substr(0, kBytesThatTell)))(0);
    const ChunkScanner scanner(*start, "");
    return true;
  } catch (const Error&) {
    return starts_with_file_header(bytes);
  }
}

std::string read_start(std::istream& stream, size_t size) {
  std::string bytes(size, 0);
  bytes.resize(stream.read(bytes.data(), std::ssize(bytes)).gcount());
  return bytes;
}

bool are_equal(std::istream& one, std::istream& other) {
  using Bytes = std::istreambuf_iterator<char>;
  return std::equal(Bytes(one), Bytes(), Bytes(other), Bytes());
}

}  // namespace

FoundFile::Opener open_memory(std::string bytes) {
  return [kept = std::make_shared<std::string>(std::move(bytes))](uint64_t offset) {
    return std::make_shared<MemoryStream>(kept, offset);
  };
}

void Gathering::add_path(const std::string& path) {
  std::error_code ignored;
  if (path == "-") {
    const size_t before = files.size();
    add_pipe({&std::cin, [](std::istream*) {}}, {"stdin"});
    for (size_t i = before; i < files.size(); ++i) files[i].is_stdin = !files[i].is_member;
  } else if (path == "/dev/kmsg" || path == "/proc/kmsg") {
    throw Error(path + " has no end", "use: dmesg | rdmatrace analyze -");
  } else if (fs::is_directory(path, ignored)) {
    add_folder(path, {path.substr(0, path.find_last_not_of('/') + 1)});
  } else if (fs::is_regular_file(path, ignored) && !fs::is_empty(path, ignored)) {
    add_file(path, {path});
  } else {
    // Those of /proc seem to be empty.
    const auto pipe = std::make_shared<std::ifstream>(path, std::ios::binary);
    if (!*pipe) throw cannot_read(path, errno);
    add_pipe(pipe, {path});
  }
  ++argument_;
}

void Gathering::add_bytes(const std::string& name, std::string bytes) {
  add_content(std::move(bytes), {name});
  ++argument_;
}

void Gathering::add_member(const Place& within, const std::string& name,
                           const std::function<void(const Place&)>& add) {
  const Place place{within.name + "/" + name.substr(name.starts_with("./") ? 2 : 0), true,
                    within.depth};
  if (++members_ > limits_.members)
    throw PastLimit(place.name, fmt::format("more than {} files", limits_.members));
  const uint64_t held = held_;
  const size_t found_before = files.size();
  try {
    add(place);
  } catch (const PastLimit&) {
    throw;
  } catch (const Error& error) {
    std::string_view reason = error.what();
    if (reason.starts_with(place.name + " ")) reason.remove_prefix(place.name.size() + 1);
    notes.push_back(
        {place.name, FileNote::Fate::unread, fmt::format("{}; {}", reason, error.hint())});
    if (files.size() == found_before) held_ = held;
  }
}

// A link may lead anywhere, and a stranger may have made it.
void Gathering::add_folder(const Path& path, const Place& place) {
  if (access(path.c_str(), R_OK | X_OK) != 0) throw cannot_read(path, errno);
  for (const Path& entry : list_directory(path)) {
    add_member(place, entry.filename(), [&](const Place& member) {
      std::error_code ignored;
      const fs::file_type type = fs::symlink_status(entry, ignored).type();
      if (type == fs::file_type::directory) return add_folder(entry, member);
      if (type == fs::file_type::regular) return add_file(entry, member);
      notes.push_back({member.name, FileNote::Fate::skipped, "is a link or a special file"});
    });
  }
}

void Gathering::add_file(const Path& path, const Place& place) {
  const Fd file = open_file(path, O_RDONLY);
  if (!file) throw cannot_read(path, errno);
  std::ifstream stream(path, std::ios::binary);
  const std::string start = read_start(stream, kBytesThatTell);
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error) throw cannot_read(path, error.value());
  if (starts_as_trace(start)) {
    const auto open = [path](uint64_t offset) {
      auto opened = std::make_shared<std::ifstream>(path, std::ios::binary);
      opened->seekg(static_cast<std::streamoff>(offset));
      return opened;
    };
    return add_trace(open, place, size);
  }
  Archive archive(file, place.name);
  if (add_packed(archive, place) || is_other_file(start, place)) return;
  insist_on_size(size, place);
  stream.clear();
  add_plain(read_start(stream.seekg(0), size), place);
}

void Gathering::add_pipe(const std::shared_ptr<std::istream>& pipe, const Place& place) {
  if (pipe->peek() == std::char_traits<char>::to_int_type(kTraceMagic[0])) {
    FoundFile& file = found(place);
    file.trace = [pipe](uint64_t) { return pipe; };
    file.is_pipe = true;
    return;
  }
  std::string bytes;
  while (*pipe) {
    bytes += read_start(*pipe, kUnpackBlock);
    insist_on_size(bytes.size(), place);
  }
  add_content(std::move(bytes), place);
}

void Gathering::add_content(std::string bytes, const Place& place) {
  const uint64_t size = bytes.size();
  hold(size, place);
  Archive archive(bytes, place.name);
  const bool packed = !starts_as_trace(bytes) && add_packed(archive, place);
  held_ -= size;
  if (!packed) add_plain(std::move(bytes), place);
}

// False if it is not.
bool Gathering::add_packed(Archive& archive, const Place& place) {
  std::optional<Archive::Member> member = archive.next();
  const bool has_members = member && !member->name.empty();
  if (!has_members && archive.compressions() == 0) return false;
  const Place inside = below(place, std::max<size_t>(archive.compressions(), 1));
  if (!member) add_plain("", inside);
  if (member && !has_members) unpack(archive, 0, inside);
  for (; has_members && member; member = archive.next()) {
    const uint64_t before = unpacked_;
    // At once, since all that is skipped is unpacked too.
    count_unpacked(member->size, place);
    unpacked_ = before;
    add_member(inside, member->name, [&](const Place& at) {
      if (member->encrypted) throw Error(at.name + " is encrypted", "unpack it with its password");
      if (member->type == Archive::Member::Type::file) unpack(archive, member->size, at);
      if (member->type == Archive::Member::Type::other)
        notes.push_back({at.name, FileNote::Fate::skipped, "is a link or a special file"});
    });
    unpacked_ = std::max(unpacked_, before + member->size);
  }
  return true;
}

void Gathering::unpack(Archive& archive, uint64_t size, const Place& place) {
  std::string bytes;
  std::vector<char> block(kUnpackBlock);
  for (bool first = true; const size_t got = archive.read(block); first = false) {
    count_unpacked(got, place);
    const std::string_view piece(block.data(), got);
    // A crash dump is far larger than a log may be.
    if (first && size > limits_.file && !starts_as_trace(piece) && is_other_file(piece, place))
      return;
    insist_on_size(std::max<uint64_t>(size, bytes.size() + got), place);
    if (first) bytes.reserve(size);
    bytes += piece;
  }
  add_content(std::move(bytes), place);
}

void Gathering::add_plain(std::string bytes, const Place& place) {
  const uint64_t size = bytes.size();
  if (size == 0 && !place.is_member)
    throw Error(place.name + " is empty", "record it again, or ask the sender for the whole file");
  if (starts_as_trace(bytes)) {
    const size_t before = files.size();
    add_trace(open_memory(std::move(bytes)), place, size);
    if (files.size() != before) hold(size, place);
    return;
  }
  if (is_other_file(bytes, place)) return;
  Mail mail = open_mail(from_utf16(std::move(bytes), place.name), place.name);
  add_text(std::move(mail.text), place);
  if (mail.is_cut_off) {
    notes.push_back({place.name + "/the rest", FileNote::Fate::unread,
                     "the mail is cut off; save it again, whole"});
  }
  for (Mail::Attachment& attachment : mail.attachments) {
    add_member(below(place), attachment.name,
               [&](const Place& member) { add_content(std::move(attachment.bytes), member); });
  }
}

void Gathering::add_trace(FoundFile::Opener open, const Place& place, uint64_t size) {
  if (place.is_member) {
    // One that cannot be read must not cost the others.
    TraceReader(*open(0), place.name).next();
    for (auto [other, end] = traces_by_size_.equal_range(size); other != end; ++other) {
      const FoundFile& first = files[other->second];
      if (!are_equal(*first.trace(0), *open(0))) continue;
      notes.push_back({place.name, FileNote::Fate::repeated, first.name});
      return;
    }
  }
  traces_by_size_.emplace(size, files.size());
  found(place).trace = std::move(open);
}

void Gathering::add_text(std::string text, const Place& place) {
  const uint64_t size = text.size();
  std::vector<TextLog> logs = read_logs(std::move(text), place.name, known_wordings());
  // Many programs date their lines. One with the kernel's stamps may still be a trace's console.
  std::erase_if(logs, [&](const TextLog& log) {
    return place.is_member && log.clock != LogClock::boot && !log.is_known();
  });
  if (!logs.empty()) hold(size, place);
  logs_ += logs.size();
  if (logs_ > limits_.logs)
    throw PastLimit(place.name, fmt::format("more than {} logs", limits_.logs));
  found(place).logs = std::move(logs);
}

bool Gathering::is_other_file(std::string_view start, const Place& place) {
  const std::optional<OtherFile> other = identify_other_file(start);
  if (!other) return false;
  if (!place.is_member || other->may_hold_a_log)
    throw Error(fmt::format("{} is {}", place.name, other->what), std::string(other->remedy));
  notes.push_back({place.name, FileNote::Fate::skipped, fmt::format("is {}", other->what)});
  return true;
}

Gathering::Place Gathering::below(const Place& place, size_t levels) const {
  if (place.depth + levels > limits_.nesting)
    throw PastLimit(place.name, fmt::format("more than {} layers of packing", limits_.nesting));
  return {place.name, place.is_member, place.depth + levels};
}

void Gathering::insist_on_size(uint64_t size, const Place& place) const {
  if (size <= limits_.file) return;
  throw Error(fmt::format("{} holds more than {} MiB, the most that a log or a packed file may",
                          place.name, limits_.file >> 20),
              "unpack a trace first; of a log, cut out the part that matters");
}

void Gathering::count_unpacked(uint64_t size, const Place& place) {
  if (size > limits_.unpacked - unpacked_)
    throw PastLimit(place.name, fmt::format("more than {} MiB to unpack", limits_.unpacked >> 20));
  unpacked_ += size;
}

void Gathering::hold(uint64_t size, const Place& place) {
  held_ += size;
  if (held_ > limits_.held)
    throw PastLimit(place.name, fmt::format("more than {} MiB to hold", limits_.held >> 20));
}

FoundFile& Gathering::found(const Place& place) {
  return files.emplace_back(FoundFile{place.name, argument_, place.is_member});
}

}  // namespace rdmatrace
// NOLINTEND(misc-no-recursion)
