# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
foreach(name generated includes links)
  add_test(NAME shell/${name}
           COMMAND /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider test_${name}.py
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(shell/${name} PROPERTIES
                       ENVIRONMENT "RDMATRACE=$<TARGET_FILE:rdmatrace>;BUILD=${PROJECT_BINARY_DIR}")
endforeach()
