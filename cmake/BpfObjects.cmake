# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# add_bpf_objects(TARGET PATH...) compiles each PATH.bpf.c and embeds it behind bpf/images.h.

find_program(BPF_CLANG NAMES clang REQUIRED)
find_program(BPFTOOL NAMES bpftool PATHS /usr/sbin /sbin REQUIRED)

function(add_bpf_objects target)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64)$")
    set(arch x86)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
    set(arch arm64)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(ppc|powerpc)64")
    set(arch powerpc)
  elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(s390|riscv|loongarch)")
    set(arch ${CMAKE_MATCH_1})
  else()
    message(FATAL_ERROR "No BPF register layout is known for ${CMAKE_SYSTEM_PROCESSOR}")
  endif()
  set(bpf_target bpfel)
  if(CMAKE_CXX_BYTE_ORDER STREQUAL "BIG_ENDIAN")
    set(bpf_target bpfeb)
  endif()

  # The kernel's uapi headers are those of the machine that we build for.
  set(includes ${LIBBPF_INCLUDE_DIRS} ${LIBBPF_INCLUDEDIR} ${CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES})
  list(FILTER includes EXCLUDE REGEX "c\\+\\+|/gcc")
  list(REMOVE_ITEM includes /usr/include)
  list(APPEND includes /usr/include)
  list(TRANSFORM includes PREPEND -idirafter)
  set(warnings -Wall)
  if(RDMATRACE_WERROR)
    list(APPEND warnings -Werror)
  endif()

  set(source "#include \"bpf/images.h\"\n")
  foreach(path IN LISTS ARGN)
    get_filename_component(name ${path} NAME)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.bpf.o)
    # Linking with bpftool drops the DWARF and keeps the BTF.
    add_custom_command(
      OUTPUT ${object}
      COMMAND ${BPF_CLANG} -target ${bpf_target} -mcpu=v2 -O2 -g ${warnings} -D__TARGET_ARCH_${arch}
              -I${PROJECT_SOURCE_DIR} ${includes} -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
              -MD -MF ${object}.d -MT ${object}
              -c ${CMAKE_CURRENT_SOURCE_DIR}/${path}.bpf.c -o ${object}.full
      COMMAND ${BPFTOOL} gen object ${object} ${object}.full
      DEPENDS ${path}.bpf.c
      DEPFILE ${object}.d
      VERBATIM)
    list(APPEND objects ${object})
    string(APPEND source
           "asm(\".pushsection .rodata; .balign 8; bpf_${name}_begin: .incbin \\\"${object}\\\";"
           " bpf_${name}_end: .popsection\");\n"
           "extern \"C\" __attribute__((visibility(\"hidden\")))"
           " const char bpf_${name}_begin[], bpf_${name}_end[];\n")
    string(APPEND cases "  if (name == \"${name}\") return {bpf_${name}_begin, bpf_${name}_end};\n")
  endforeach()
  string(APPEND source "std::string_view rdmatrace::bpf_image(std::string_view name) {\n"
         "${cases}  return {};\n}\n")

  set(images ${CMAKE_CURRENT_BINARY_DIR}/images.cpp)
  file(CONFIGURE OUTPUT ${images} CONTENT "${source}" @ONLY)
  set_source_files_properties(${images} PROPERTIES OBJECT_DEPENDS "${objects}")
  add_library(${target} STATIC ${images} ${objects})
  set_source_files_properties(${objects} PROPERTIES HEADER_FILE_ONLY ON)
  # A compiler cache does not see the embedded files change, and the linter has nothing to say.
  set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER "" EXPORT_COMPILE_COMMANDS OFF
                                             UNITY_BUILD OFF)
endfunction()
