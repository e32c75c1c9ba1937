# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(rdmatrace_reports STATIC
  event_printer.cpp json_report.cpp mail_text.cpp text_report.cpp timing_tables.cpp)
target_link_libraries(rdmatrace_reports PUBLIC rdmatrace_analyzers)
