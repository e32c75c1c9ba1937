# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
add_folder_library(rdmatrace_analyzers . checks from_log model)
target_link_libraries(rdmatrace_analyzers PUBLIC rdmatrace_traces nlohmann_json::nlohmann_json)
