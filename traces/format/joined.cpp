// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/format/joined.h"

#include "traces/format/chunk.h"

namespace rdmatrace {

// Up to the next file header, or to what may become one when more is read.
size_t JoinedTraces::clear_bytes() const {
  const std::string_view bytes = bytes_;
  for (size_t at = passed_ == offset_ ? 1 : 0;
       (at = bytes.find(kTraceMagic[0], at)) != std::string_view::npos; ++at) {
    const std::string_view rest = bytes.substr(at);
    if (rest.size() >= kFileHeaderSize
            ? starts_with_file_header(rest)
            : *file_ && kTraceMagic.starts_with(rest.substr(0, kTraceMagic.size())))
      return at;
  }
  return bytes.size();
}

int JoinedTraces::underflow() {
  constexpr size_t kBlock = 65536;
  const size_t used = egptr() - eback();
  passed_ += used;
  bytes_.erase(0, used);
  if (const size_t kept = bytes_.size(); kept < kFileHeaderSize) {
    bytes_.resize(kept + kBlock);
    bytes_.resize(kept + file_->read(&bytes_[kept], kBlock).gcount());
  }
  setg(bytes_.data(), bytes_.data(), bytes_.data() + clear_bytes());
  return gptr() == egptr() ? EOF : std::char_traits<char>::to_int_type(*gptr());
}

bool JoinedTraces::next_trace() {
  while (underflow() != EOF) continue;
  offset_ = passed_;
  clear();
  return !bytes_.empty();
}

}  // namespace rdmatrace
