# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_test(NAME shell/generated
         COMMAND /usr/bin/python3 -m pytest -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(shell/generated PROPERTIES ENVIRONMENT RDMATRACE=$<TARGET_FILE:rdmatrace>)
