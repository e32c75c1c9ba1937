# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
foreach(name commands json)
  add_test(NAME release/${name}
           COMMAND /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider test_${name}.py
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(release/${name} PROPERTIES ENVIRONMENT RDMATRACE=$<TARGET_FILE:rdmatrace>)
endforeach()
