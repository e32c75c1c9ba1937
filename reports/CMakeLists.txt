# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_subdirectory(page)

add_folder_library(rdmatrace_reports .)
target_link_libraries(rdmatrace_reports PUBLIC rdmatrace_analyzers
                      PRIVATE rdmatrace_page protozero::protozero)
