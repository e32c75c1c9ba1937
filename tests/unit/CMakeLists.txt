# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The folders mirror those of the source. Each top folder is one program, and in a unity build one
# unit, since every unit pays for GoogleTest's headers in the compiler and in clang-tidy.
find_package(GTest REQUIRED)

# Stands in for a kernel module's file.
add_library(stand_in_module MODULE loader/kernel/stand_in_module.c)
target_compile_options(stand_in_module PRIVATE -g2 -O2 -fno-sanitize=all -fcf-protection=none)
target_link_options(stand_in_module PRIVATE -Wl,--build-id=0x0123456789abcdef)

add_library(test_support STATIC)
add_folders(test_support support)
precompile(test_support <gtest/gtest.h> <nlohmann/json.hpp>)
target_link_libraries(test_support PUBLIC rdmatrace_core GTest::gtest_main PkgConfig::ZLIB
                      PkgConfig::ZSTD PkgConfig::LZMA)
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  PROGRAM="$<TARGET_FILE:rdmatrace>" STAND_IN_MODULE="$<TARGET_FILE:stand_in_module>")

file(GLOB_RECURSE folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders support)
foreach(folder IN LISTS folders)
  add_executable(${folder}_test)
  add_folders(${folder}_test ${folder})
  precompile_like(${folder}_test test_support)
  target_link_libraries(${folder}_test PRIVATE test_support)
  add_test(NAME unit/${folder} COMMAND ${folder}_test)
endforeach()
add_dependencies(cli_test rdmatrace)
add_dependencies(loader_test stand_in_module)
