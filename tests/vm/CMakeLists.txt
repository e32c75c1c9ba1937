# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# The boot groups are listed when ctest runs, so a new scenario needs no new configuration.
configure_file(groups.cmake.in groups.cmake @ONLY)
set_property(DIRECTORY PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/groups.cmake)
