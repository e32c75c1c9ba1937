# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_executable(repeat_trace repeat_trace.cpp)
target_link_libraries(repeat_trace PRIVATE rdmatrace_core)
