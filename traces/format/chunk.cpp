// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/format/chunk.h"

#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <bit>
#include <istream>

#include "base/error.h"

namespace rdmatrace {
namespace {

constexpr std::string_view kSyncWord = "\xc1RTC";
constexpr uint32_t kStartsSegment = 1;
constexpr uint32_t kBigEndian = 2;

uint32_t checksum(std::span<const char> bytes) {
  return crc32(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

// The framing is little-endian on every machine.
void put_little(std::string& out, uint64_t value, size_t size) {
  for (size_t i = 0; i < size; ++i) out += static_cast<char>(value >> (8 * i));
}

uint64_t get_little(std::span<const char> bytes, size_t offset, size_t size) {
  uint64_t value = 0;
  for (size_t i = 0; i < size; ++i) {
    value |= uint64_t{static_cast<uint8_t>(bytes[offset + i])} << (8 * i);
  }
  return value;
}

std::string_view as_text(std::span<const char> bytes) { return {bytes.data(), bytes.size()}; }

// Both kinds of header start with their mark and end with a checksum of the rest.
bool is_header(std::span<const char> bytes, std::string_view mark, size_t size) {
  return bytes.size() >= size && as_text(bytes).starts_with(mark) &&
         get_little(bytes, size - 4, 4) == checksum(bytes.first(size - 4));
}

}  // namespace

std::string file_header() {
  std::string header(kTraceMagic);
  put_little(header, kFormatVersion, 2);
  header += std::endian::native == std::endian::big ? 'B' : 'L';
  header += '\0';
  put_little(header, checksum(header), 4);
  return header;
}

bool starts_with_file_header(std::string_view bytes) {
  return is_header(bytes, kTraceMagic, kFileHeaderSize);
}

ChunkPacker::ChunkPacker() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {}

std::span<const char> ChunkPacker::pack(const ChunkInfo& info, std::span<const char> events) {
  packed_.resize(kChunkHeaderSize + ZSTD_compressBound(events.size()));
  const auto payload = std::span(packed_).subspan(kChunkHeaderSize);
  const size_t size = ZSTD_compressCCtx(context_.get(), payload.data(), payload.size(),
                                        events.data(), events.size(), 1);
  if (ZSTD_isError(size) != 0) {
    throw Error(fmt::format("cannot compress the trace: {}", ZSTD_getErrorName(size)),
                "free some memory and record again");
  }
  std::string header(kSyncWord);
  put_little(header,
             (info.starts_segment ? kStartsSegment : 0) | (info.big_endian ? kBigEndian : 0), 4);
  put_little(header, info.sequence, 8);
  put_little(header, events.size(), 4);
  put_little(header, size, 4);
  put_little(header, checksum(payload.first(size)), 4);
  put_little(header, checksum(header), 4);
  std::copy(header.begin(), header.end(), packed_.begin());
  return std::span(packed_).first(kChunkHeaderSize + size);
}

ChunkScanner::ChunkScanner(std::istream& input, const std::string& name)
    : input_(input), name_(name), context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  const auto start = peek(kFileHeaderSize + kChunkHeaderSize);
  if (start.empty()) {
    throw Error(name + " is empty", "record it again, or ask the sender for the whole file");
  }
  if (is_header(start, kTraceMagic, kFileHeaderSize)) {
    const uint64_t version = get_little(start, kTraceMagic.size(), 2);
    if (version > kFormatVersion) {
      throw Error(fmt::format("{} has trace format {}; this rdmatrace reads up to format {}", name,
                              version, kFormatVersion),
                  fmt::format("use a newer rdmatrace, one that reads format {}", version));
    }
    return;
  }
  // A damaged or cut header need not cost the chunks behind it.
  const bool magic = kTraceMagic.starts_with(as_text(start).substr(0, kTraceMagic.size()));
  if (!magic && !(start.size() > kFileHeaderSize &&
                  is_header(start.subspan(kFileHeaderSize), kSyncWord, kChunkHeaderSize))) {
    throw Error(name + " is not an rdmatrace trace", "give the file that `rdmatrace record` wrote");
  }
}

void ChunkScanner::refuse(const std::string& what) const {
  throw Error(name_ + " has " + what, "rdmatrace did not write this; ask for the original file");
}

std::span<const char> ChunkScanner::peek(size_t size) {
  if (window_.size() - position_ < size && input_) {
    window_.erase(window_.begin(), window_.begin() + static_cast<ptrdiff_t>(position_));
    position_ = 0;
    const size_t have = window_.size();
    window_.resize(std::max<size_t>(size, 65536));
    input_.read(window_.data() + have, static_cast<std::streamsize>(window_.size() - have));
    window_.resize(have + input_.gcount());
    bytes_read_ += input_.gcount();
  }
  return std::span(window_).subspan(position_, std::min(size, window_.size() - position_));
}

std::optional<ChunkInfo> ChunkScanner::next(std::vector<uint64_t>& events) {
  for (;; ++position_) {
    const auto header = peek(kChunkHeaderSize);
    if (header.size() < kChunkHeaderSize) return std::nullopt;
    if (!is_header(header, kSyncWord, kChunkHeaderSize)) continue;
    const uint64_t flags = get_little(header, 4, 4);
    const ChunkInfo info{get_little(header, 8, 8), (flags & kStartsSegment) != 0,
                         (flags & kBigEndian) != 0};
    const size_t raw_size = get_little(header, 16, 4);
    const size_t packed_size = get_little(header, 20, 4);
    const uint64_t expected = get_little(header, 24, 4);
    // The header's checksum is right, so neither of these is an accident.
    if (raw_size > kMaxChunkSize) {
      refuse(fmt::format("a chunk of more than {} MiB", kMaxChunkSize >> 20));
    }
    if (raw_size % sizeof(uint64_t) != 0 || packed_size > ZSTD_compressBound(raw_size)) continue;
    claimed_ += packed_size;
    if (claimed_ > 4 * bytes_read_ + 16 * kMaxChunkSize) refuse("chunks that overlap");
    const auto payload = peek(kChunkHeaderSize + packed_size).subspan(kChunkHeaderSize);
    if (payload.size() < packed_size || checksum(payload) != expected) continue;
    events.resize(raw_size / sizeof(uint64_t));
    if (ZSTD_decompressDCtx(context_.get(), events.data(), raw_size, payload.data(),
                            payload.size()) != raw_size) {
      continue;
    }
    position_ += kChunkHeaderSize + packed_size;
    return info;
  }
}

}  // namespace rdmatrace
