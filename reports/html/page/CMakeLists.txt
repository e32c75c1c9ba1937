# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Embeds the HTML report's files behind reports/html/page_files.h.
file(GLOB markup CONFIGURE_DEPENDS *.html)
file(GLOB style CONFIGURE_DEPENDS *.css)
# They only declare things, so their order is of no account. page.html calls main().
file(GLOB script CONFIGURE_DEPENDS *.js)

set(source "#include \"reports/html/page_files.h\"\n")
foreach(part markup style script)
  string(APPEND source "asm(\".pushsection .rodata; page_${part}_begin:\"\n")
  foreach(file IN LISTS ${part})
    string(APPEND source "    \".incbin \\\"${file}\\\";\"\n")
  endforeach()
  string(APPEND source
         "    \"page_${part}_end: .popsection\");\n"
         "extern \"C\" __attribute__((visibility(\"hidden\")))"
         " const char page_${part}_begin[], page_${part}_end[];\n"
         "std::string_view rdmatrace::page_${part}() {"
         " return {page_${part}_begin, page_${part}_end}; }\n")
endforeach()

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp)
file(CONFIGURE OUTPUT ${embedded} CONTENT "${source}" @ONLY)
set_source_files_properties(${embedded} PROPERTIES OBJECT_DEPENDS "${markup};${style};${script}")
add_library(rdmatrace_page STATIC ${embedded})
# A compiler cache does not see the embedded files change, and the linter has nothing to say.
set_target_properties(rdmatrace_page PROPERTIES CXX_COMPILER_LAUNCHER ""
                                                EXPORT_COMPILE_COMMANDS OFF)
