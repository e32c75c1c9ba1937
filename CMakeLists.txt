# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
cmake_minimum_required(VERSION 3.22)
project(rdmatrace VERSION 0.1.0 LANGUAGES C CXX)

option(RDMATRACE_STATIC "Link a static binary" OFF)
option(RDMATRACE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RDMATRACE_FUZZ "Instrument for libFuzzer; needs clang" OFF)
option(RDMATRACE_UNITY "Compile whole folders at once: faster from cold, slower after an edit" OFF)
option(RDMATRACE_WERROR "Treat warnings as errors" ${RDMATRACE_SANITIZE})
option(RDMATRACE_GUEST_TESTS "Register the tests that boot guests" OFF)
option(BUILD_TESTING "Build the unit tests" ${RDMATRACE_SANITIZE})

if(NOT CMAKE_BUILD_TYPE AND NOT RDMATRACE_SANITIZE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)

include(Dependencies)
include(Folders)
include(GNUInstallDirs)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${RDMATRACE_WERROR}>:-Werror>)
add_compile_definitions(RDMATRACE_SANITIZED=$<BOOL:${RDMATRACE_SANITIZE}>)
if(RDMATRACE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1
                      -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
if(RDMATRACE_FUZZ)
  # Tracing comparisons takes a third of the time, and the mutators know the values anyway.
  add_compile_options(-fsanitize=fuzzer-no-link
                      -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth
                      -fsanitize-coverage-ignorelist=${PROJECT_SOURCE_DIR}/tests/fuzz/library.ignorelist)
  # These checks of each pointer keep small functions from being inlined, and ASan sees most of it.
  add_compile_options(-fno-sanitize=null,alignment,object-size,vptr,pointer-overflow,function
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()

add_subdirectory(bpf)
add_subdirectory(reports/html/page)

# Apart, since nothing else needs CLI11.
add_library(rdmatrace_flags STATIC)
add_folders(rdmatrace_flags cli/flags)
precompile(rdmatrace_flags <CLI/CLI.hpp>)
target_link_libraries(rdmatrace_flags PUBLIC rdmatrace_core PRIVATE CLI11::CLI11)

# A linker cannot hold the folders to their order; `scripts/lint includes` does.
add_library(rdmatrace_core STATIC)
add_folders(rdmatrace_core base rdma traces logs analyzers/model analyzers/checks analyzers protocols
            drivers reports loader cli)
precompile(rdmatrace_core)
target_link_libraries(rdmatrace_core
  PUBLIC fmt_headers nlohmann_json::nlohmann_json Threads::Threads
  PRIVATE rdmatrace_bpf rdmatrace_page protozero::protozero utfcpp ${ARCHIVE_LIBRARY}
          ${NETTLE_LIBRARY} ${ETPAN_LIBRARY} PkgConfig::GUMBO PkgConfig::LIBBPF PkgConfig::LIBDW
          PkgConfig::LIBELF PkgConfig::ZSTD PkgConfig::LZMA PkgConfig::ZLIB BZip2::BZip2
          PkgConfig::NCURSES)
foreach(library rdmatrace_flags rdmatrace_core)
  target_compile_definitions(${library} PRIVATE RDMATRACE_VERSION="${PROJECT_VERSION}")
endforeach()

add_executable(rdmatrace cli/main.cpp)
target_link_libraries(rdmatrace PRIVATE rdmatrace_flags)
if(RDMATRACE_STATIC)
  target_link_options(rdmatrace PRIVATE -static)
endif()
install(TARGETS rdmatrace)
include(Packaging)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests/unit)  # First, since the others may use its test_support.
  file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} tests/*/CMakeLists.txt)
  list(TRANSFORM suites REPLACE /CMakeLists.txt "")
  list(REMOVE_ITEM suites tests/unit)
  if(NOT RDMATRACE_GUEST_TESTS)
    list(REMOVE_ITEM suites tests/vm)
  endif()
  foreach(suite IN LISTS suites)
    add_subdirectory(${suite})
  endforeach()
endif()
