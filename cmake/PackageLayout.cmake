# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# Run by CPack on the staged files: where Debian wants them otherwise than everybody else.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
if(CPACK_GENERATOR STREQUAL "DEB")
  if(EXISTS ${share}/zsh/site-functions)
    file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
  endif()
  if(EXISTS ${share}/man/man1/rdmatrace.1)
    execute_process(COMMAND gzip -9n ${share}/man/man1/rdmatrace.1 COMMAND_ERROR_IS_FATAL ANY)
  endif()
  file(RENAME ${share}/doc/rdmatrace/LICENSE ${share}/doc/rdmatrace/copyright)
endif()
