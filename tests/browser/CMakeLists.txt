# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_executable(plant_text plant_text.cpp)
target_link_libraries(plant_text PRIVATE rdmatrace_core)

add_test(NAME browser/html COMMAND /usr/bin/python3 -m pytest ${CMAKE_CURRENT_SOURCE_DIR}
                                   --build=${PROJECT_BINARY_DIR})
set_tests_properties(browser/html PROPERTIES TIMEOUT 900)
