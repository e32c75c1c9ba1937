# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_folder_library(rdmatrace_logs .)
target_link_libraries(rdmatrace_logs PUBLIC rdmatrace_analyzers PRIVATE PkgConfig::ZLIB)
