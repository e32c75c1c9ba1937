# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# compare and export, run as a user runs them, on real recordings.
foreach(name compare export perfetto scrub)
  add_test(NAME export/${name}
           COMMAND /usr/bin/python3 -B -m pytest -q -rs -p no:cacheprovider test_${name}.py
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(export/${name} PROPERTIES ENVIRONMENT RDMATRACE=$<TARGET_FILE:rdmatrace>)
endforeach()
