# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(rdmatrace_traces STATIC
  chunk.cpp event.cpp hooks.cpp live_state.cpp names.cpp reader.cpp schema.cpp translation.cpp
  writer.cpp)
target_link_libraries(rdmatrace_traces PUBLIC ${FMT_LIBRARY} PRIVATE PkgConfig::ZSTD PkgConfig::ZLIB)
