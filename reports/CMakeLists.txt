# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_folder_library(rdmatrace_reports .)
target_link_libraries(rdmatrace_reports PUBLIC rdmatrace_analyzers PRIVATE protozero::protozero)
