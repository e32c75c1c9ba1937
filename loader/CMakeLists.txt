# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_folder_library(rdmatrace_loader .)
target_link_libraries(rdmatrace_loader
  PUBLIC rdmatrace_traces Threads::Threads
  PRIVATE rdmatrace_bpf PkgConfig::LIBBPF PkgConfig::LIBELF PkgConfig::ZSTD PkgConfig::LZMA
          PkgConfig::ZLIB)
target_compile_definitions(rdmatrace_loader PRIVATE RDMATRACE_VERSION="${PROJECT_VERSION}")
