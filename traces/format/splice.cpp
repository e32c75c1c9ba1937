// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/format/splice.h"

#include <endian.h>
#include <zlib.h>

#include <cstddef>
#include <cstring>

#include "traces/format/chunk.h"

namespace rdmatrace {

size_t renumber_chunks(std::span<char> bytes, uint64_t& sequence) {
  struct Header {
    uint64_t sync_and_flags;
    uint64_t sequence;
    uint32_t events_size;
    uint32_t payload_size;
    uint32_t payload_checksum;
    uint32_t checksum;
  } header{};
  static_assert(sizeof(header) == kChunkHeaderSize);

  size_t done = 0;
  while (bytes.size() - done >= sizeof(header)) {
    std::memcpy(&header, &bytes[done], sizeof(header));
    const size_t size = sizeof(header) + le32toh(header.payload_size);
    if (bytes.size() - done < size) break;
    header.sequence = htole64(sequence);
    header.checksum =
        htole32(crc32(0, reinterpret_cast<const Bytef*>(&header), offsetof(Header, checksum)));
    std::memcpy(&bytes[done], &header, sizeof(header));
    ++sequence;
    done += size;
  }
  return done;
}

}  // namespace rdmatrace
