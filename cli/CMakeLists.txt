# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_folder_library(rdmatrace_commands .)
target_link_libraries(rdmatrace_commands PUBLIC rdmatrace_loader rdmatrace_logs rdmatrace_reports)

add_folder_library(rdmatrace_flags flags)
target_link_libraries(rdmatrace_flags PUBLIC rdmatrace_commands CLI11::CLI11)
target_compile_definitions(rdmatrace_flags PRIVATE RDMATRACE_VERSION="${PROJECT_VERSION}")

add_executable(rdmatrace main.cpp)
target_link_libraries(rdmatrace PRIVATE rdmatrace_flags)
set_target_properties(rdmatrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(RDMATRACE_STATIC)
  target_link_options(rdmatrace PRIVATE -static)
endif()

install(TARGETS rdmatrace)
