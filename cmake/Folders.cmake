# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# add_folders(TARGET FOLDER...) adds all sources in and below the folders, but for main.cpp and for
# those that an earlier call has taken.
#
# Most of the time of the compiler and of clang-tidy goes into the libraries' headers. With
# RDMATRACE_UNITY each FOLDER is therefore compiled as one unit, so names in anonymous namespaces must
# differ within it. Without, each file is compiled alone, and those headers are precompiled.
function(add_folders target)
  get_property(taken GLOBAL PROPERTY rdmatrace_sources)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    list(REMOVE_ITEM sources "" ${taken})
    list(APPEND taken ${sources})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
    target_sources(${target} PRIVATE ${sources})
  endforeach()
  set_property(GLOBAL PROPERTY rdmatrace_sources ${taken})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RDMATRACE_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()

# precompile(TARGET HEADER...) takes the common headers of the libraries, and those that are named.
function(precompile target)
  if(NOT RDMATRACE_UNITY)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <deque> <filesystem> <functional>
                              <map> <memory> <optional> <set> <span> <unordered_map> <variant> <vector>
                              <fmt/format.h> <fmt/ranges.h> ${ARGN})
  endif()
endfunction()

# precompile_like(TARGET OTHER) shares the precompiled headers of a target that has the same flags.
function(precompile_like target other)
  if(NOT RDMATRACE_UNITY)
    target_precompile_headers(${target} REUSE_FROM ${other})
  endif()
endfunction()
