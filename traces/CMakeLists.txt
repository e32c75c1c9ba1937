# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_folder_library(rdmatrace_traces . scrub)
target_link_libraries(rdmatrace_traces PUBLIC ${FMT_LIBRARY} PRIVATE PkgConfig::ZSTD PkgConfig::ZLIB)
