# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(rdmatrace_commands STATIC analyze.cpp dump.cpp live_view.cpp record.cpp support.cpp)
target_link_libraries(rdmatrace_commands PUBLIC rdmatrace_loader rdmatrace_reports)

add_executable(rdmatrace main.cpp)
target_link_libraries(rdmatrace PRIVATE rdmatrace_commands CLI11::CLI11)
target_compile_definitions(rdmatrace PRIVATE RDMATRACE_VERSION="${PROJECT_VERSION}")
set_target_properties(rdmatrace PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(RDMATRACE_STATIC)
  target_link_options(rdmatrace PRIVATE -static)
endif()

install(TARGETS rdmatrace)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ TYPE DOC)
