// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "base/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>

#include "base/error.h"

namespace rdmatrace {

constexpr size_t kArchiveBlock = 65536;

Archive::Archive(const Fd& file, std::string name)
    : name_(std::move(name)), open_([&file](archive* reader) {
        lseek(file.get(), 0, SEEK_SET);
        return archive_read_open_fd(reader, file.get(), kArchiveBlock);
      }) {
  start(true);
}

Archive::Archive(std::string_view bytes, std::string name)
    : name_(std::move(name)), open_([bytes](archive* reader) {
        return archive_read_open_memory(reader, bytes.data(), bytes.size());
      }) {
  start(true);
}

// By name, since some of the others start programs or need an XML parser.
void Archive::start(bool with_tar) {
  reader_.reset(archive_read_new(), archive_read_free);
  for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_xz,
                             archive_read_support_filter_zstd, archive_read_support_filter_bzip2,
                             archive_read_support_format_zip, archive_read_support_format_empty,
                             archive_read_support_format_raw}) {
    if (support(reader_.get()) != ARCHIVE_OK)
      throw Error("libarchive lacks gzip, xz, zstd or bzip2", "build it with all four");
  }
  if (with_tar) archive_read_support_format_tar(reader_.get());
  insist(open_(reader_.get()) == ARCHIVE_OK);
}

void Archive::insist(bool went_well) const {
  if (went_well) return;
  const char* reason = archive_error_string(reader_.get());
  throw Error(fmt::format("{} is cut off or damaged{}", name_,
                          reason == nullptr ? "" : fmt::format(" ({})", reason)),
              "ask for it again, or unpack what is left with the tool that packed it");
}

std::optional<Archive::Member> Archive::next() {
  archive_entry* entry = nullptr;
  int status = archive_read_next_header(reader_.get(), &entry);
  // A log that was rotated under its writer begins with zeroes, which read as an empty tar.
  if (status == ARCHIVE_EOF && archive_file_count(reader_.get()) == 0) {
    start(false);
    status = archive_read_next_header(reader_.get(), &entry);
  }
  if (status == ARCHIVE_EOF) return std::nullopt;
  // It warns of a name that is not ASCII.
  insist(status == ARCHIVE_OK || status == ARCHIVE_WARN);
  if (archive_format(reader_.get()) == ARCHIVE_FORMAT_RAW) return Member();
  const char* path = archive_entry_pathname(entry);
  const bool is_file =
      archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr;
  return Member{
      path != nullptr && path[0] != 0 ? path
                                      : fmt::format("member {}", archive_file_count(reader_.get())),
      is_file                                     ? Member::Type::file
      : archive_entry_filetype(entry) == AE_IFDIR ? Member::Type::folder
                                                  : Member::Type::other,
      static_cast<uint64_t>(archive_entry_size(entry)), archive_entry_is_encrypted(entry) != 0};
}

size_t Archive::read(std::span<char> into) {
  const la_ssize_t size = archive_read_data(reader_.get(), into.data(), into.size());
  insist(size >= 0);
  return size;
}

size_t Archive::compressions() const { return archive_filter_count(reader_.get()) - 1; }

std::optional<std::string> read_unpacked(const Path& path) {
  const Fd file = open_file(path, O_RDONLY);
  if (!file) return std::nullopt;
  try {
    Archive packed(file, path);
    std::string plain;
    if (!packed.next()) return plain;
    std::array<char, kArchiveBlock> block{};
    while (const size_t size = packed.read(block)) plain.append(block.data(), size);
    return plain;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace rdmatrace
