# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# add_folder_library(TARGET FOLDER...) makes a library of the folders' sources but for main.cpp.
#
# Most of the time of the compiler and of clang-tidy goes into the libraries' headers. So each folder
# is compiled as one unit, and names in anonymous namespaces must differ within a folder.
function(add_folder_library target)
  add_library(${target} STATIC)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()
