# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(rdmatrace_loader STATIC
  accounting.cpp bpf_object.cpp call_pairing.cpp child.cpp driver_resources.cpp files.cpp
  inventory.cpp kernel_log.cpp kernel_symbols.cpp merger.cpp module_file.cpp module_trust.cpp
  modules.cpp output.cpp preflight.cpp probes.cpp recorder.cpp rings.cpp settings.cpp stacks.cpp
  tracefs.cpp worker.cpp)
target_link_libraries(rdmatrace_loader
  PUBLIC rdmatrace_traces Threads::Threads
  PRIVATE rdmatrace_bpf PkgConfig::LIBBPF PkgConfig::LIBELF PkgConfig::ZSTD PkgConfig::LZMA
          PkgConfig::ZLIB)
target_compile_definitions(rdmatrace_loader PRIVATE RDMATRACE_VERSION="${PROJECT_VERSION}")
