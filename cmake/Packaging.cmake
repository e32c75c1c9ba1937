# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The manual page, the completions and the packages.

# The program writes the first two from its own flags, so they cannot fall behind.
set(RDMATRACE_HOST_PROGRAM "" CACHE FILEPATH
    "In a cross build, an rdmatrace of the same sources that runs here")
if(RDMATRACE_HOST_PROGRAM)
  set(generator ${RDMATRACE_HOST_PROGRAM})
elseif(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  set(generator rdmatrace)
endif()

function(install_generated what name destination)
  set(file ${PROJECT_BINARY_DIR}/${name})
  add_custom_command(OUTPUT ${file} COMMAND ${generator} generate ${what} > ${file}.new
                     COMMAND ${CMAKE_COMMAND} -E rename ${file}.new ${file}
                     DEPENDS ${generator} VERBATIM)
  add_custom_target(generate_${what} ALL DEPENDS ${file})
  install(FILES ${file} DESTINATION ${destination} ${ARGN})
endfunction()

if(generator)
  install_generated(man rdmatrace.1 ${CMAKE_INSTALL_MANDIR}/man1)
  install_generated(bash rdmatrace.bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
                    RENAME rdmatrace)
  set(RDMATRACE_ZSH_DIR ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING
      "Where zsh's completion is installed")
  install_generated(zsh _rdmatrace ${RDMATRACE_ZSH_DIR})
else()
  install(CODE "message(WARNING \"No manual page or completions: set RDMATRACE_HOST_PROGRAM\")")
endif()
install(FILES packaging/rdmatrace.service DESTINATION lib/systemd/system)
install(FILES README.md LICENSE TYPE DOC COMPONENT docs)
install(DIRECTORY docs LICENSES TYPE DOC COMPONENT docs)

set(CPACK_PACKAGE_CONTACT "The rdmatrace developers" CACHE STRING "The packages' maintainer")
set(CPACK_PACKAGE_VENDOR rdmatrace)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Traces the Linux RDMA stack and names the fault")
set(CPACK_PACKAGE_DESCRIPTION "rdmatrace records the RDMA stack and its storage consumers with eBPF,
and reports causes such as a failed MR pool, a slow teardown or a stale key.")
set(CPACK_PACKAGE_FILE_NAME rdmatrace-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_GENERATOR DEB RPM TGZ)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/PackageLayout.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_RPM_FILE_NAME RPM-DEFAULT)
set(CPACK_RPM_PACKAGE_LICENSE "GPL-2.0-only OR BSD-2-Clause")
set(CPACK_RPM_PACKAGE_GROUP Development/Debuggers)
set(CPACK_RPM_PACKAGE_DESCRIPTION ${CPACK_PACKAGE_DESCRIPTION})
set(CPACK_RPM_PACKAGE_RELOCATABLE OFF)
set(CPACK_RPM_EXCLUDE_FROM_AUTO_FILELIST_ADDITION /usr/share/man /usr/share/man/man1
    /usr/lib/systemd /usr/lib/systemd/system)
# CPack has stripped the binary already, and rpmbuild's strip knows only this machine's.
set(CPACK_RPM_SPEC_MORE_DEFINE "%define __strip /bin/true\n%define _build_id_links none")
if(NOT RDMATRACE_STATIC)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
# Left alone, CPack names the machine that builds.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)
  set(CPACK_RPM_PACKAGE_ARCHITECTURE aarch64)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL "powerpc64le")
  set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ppc64el)
  set(CPACK_RPM_PACKAGE_ARCHITECTURE ppc64le)
endif()
include(CPack)
