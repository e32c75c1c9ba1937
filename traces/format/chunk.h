// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The framing of a trace file, as docs/reference/trace-format.md describes it.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace rdmatrace {

constexpr uint16_t kFormatVersion = 1;
constexpr size_t kFileHeaderSize = 16;
constexpr size_t kChunkHeaderSize = 32;
constexpr size_t kMaxChunkSize = size_t{4} << 20;

struct ChunkInfo {
  uint64_t sequence;
  bool starts_segment;
  bool big_endian;
};

constexpr std::string_view kTraceMagic = "\x89RDMATRC";

std::string file_header();
bool starts_with_file_header(std::string_view bytes);

class ChunkPacker {
 public:
  ChunkPacker();
  // The result lasts until the next call.
  std::span<const char> pack(const ChunkInfo& info, std::span<const char> events);

 private:
  std::shared_ptr<ZSTD_CCtx_s> context_;
  std::vector<char> packed_;
};

// Finds the intact chunks of a stream, and steps over everything else.
class ChunkScanner {
 public:
  // Throws if the stream is no trace that this release can read.
  ChunkScanner(std::istream& input, const std::string& name);

  std::optional<ChunkInfo> next(std::vector<uint64_t>& events);

 private:
  std::span<const char> peek(size_t size);
  [[noreturn]] void refuse(const std::string& what) const;

  std::istream& input_;
  std::string name_;
  std::shared_ptr<ZSTD_DCtx_s> context_;
  std::vector<char> window_;
  size_t position_ = 0;
  // Each false header costs a checksum over all that it claims.
  uint64_t claimed_ = 0;
  uint64_t bytes_read_ = 0;
};

}  // namespace rdmatrace
