# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The adapter model of tests/vm, without a guest.
set(pytest /usr/bin/python3 -B -m pytest -q)
add_test(NAME adapter/parts COMMAND ${pytest} -m "not headers"
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
if(RDMATRACE_GUEST_TESTS)
  add_test(NAME adapter/card COMMAND ${pytest} -m headers
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(adapter/card PROPERTIES LABELS full)
endif()
