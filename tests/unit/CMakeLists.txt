# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
find_package(GTest REQUIRED)

# Few files, since each one pays for GoogleTest's headers in the compiler and in clang-tidy.
set(parts traces loader analyzers reports cli samples)
list(TRANSFORM parts APPEND _test.cpp OUTPUT_VARIABLE tests)
add_executable(unit_tests support.cpp ${tests})
target_link_libraries(unit_tests PRIVATE rdmatrace_commands GTest::gtest_main PkgConfig::ZLIB
                      PkgConfig::ZSTD PkgConfig::LZMA)

# Stands in for a kernel module's file.
add_library(stand_in_module MODULE stand_in_module.c)
target_link_options(stand_in_module PRIVATE -Wl,--build-id=0x0123456789abcdef)

add_dependencies(unit_tests rdmatrace stand_in_module)
target_compile_definitions(unit_tests PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  PROGRAM="$<TARGET_FILE:rdmatrace>" STAND_IN_MODULE="$<TARGET_FILE:stand_in_module>")

# A suite's name starts with that of its part. The last entry runs any suite whose name does not.
set(filters)
foreach(part Traces Loader Analyzers Reports Cli)
  add_test(NAME unit.${part} COMMAND unit_tests --gtest_filter=${part}*)
  string(APPEND filters ${part}*:)
endforeach()
add_test(NAME unit.Samples COMMAND unit_tests --gtest_filter=-${filters})
