# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_library(fuzz_targets STATIC)
add_folders(fuzz_targets targets)
target_sources(fuzz_targets PRIVATE ../unit/support/archives.cpp)
target_link_libraries(fuzz_targets PUBLIC rdmatrace_core)
target_compile_definitions(fuzz_targets PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(fuzz_seeded seeded.cpp)
target_link_libraries(fuzz_seeded PRIVATE fuzz_targets)
add_test(NAME fuzz/trace COMMAND fuzz_seeded trace 2)
add_test(NAME fuzz/log COMMAND fuzz_seeded log 5)
add_test(NAME fuzz/files COMMAND fuzz_seeded files 20)

if(RDMATRACE_FUZZ)
  add_executable(fuzz libfuzzer.cpp)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
