# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
find_package(GTest REQUIRED)

# Stands in for a kernel module's file.
add_library(stand_in_module MODULE stand_in_module.c)
target_link_options(stand_in_module PRIVATE -Wl,--build-id=0x0123456789abcdef)

add_library(test_support STATIC support.cpp)
precompile(test_support <gtest/gtest.h> <gmock/gmock.h>)
target_link_libraries(test_support PUBLIC rdmatrace_core GTest::gtest_main PkgConfig::ZLIB
                      PkgConfig::ZSTD PkgConfig::LZMA)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  PROGRAM="$<TARGET_FILE:rdmatrace>" STAND_IN_MODULE="$<TARGET_FILE:stand_in_module>")

# Few files, since each one pays for GoogleTest's headers in the compiler and in clang-tidy.
file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
foreach(source IN LISTS tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} rdmatrace stand_in_module)
  add_test(NAME unit/${name} COMMAND ${name})
endforeach()
