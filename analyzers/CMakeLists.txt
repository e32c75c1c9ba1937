# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
file(GLOB checks CONFIGURE_DEPENDS checks/*.cpp)
add_library(rdmatrace_analyzers STATIC
  model/connections.cpp model/feed.cpp model/kernel_messages.cpp model/keys.cpp model/model.cpp
  model/objects.cpp model/operations.cpp model/recording.cpp model/watchdog.cpp
  alignment.cpp analysis.cpp backing_devices.cpp conclusion.cpp folding.cpp key_refusal.cpp
  life_filter.cpp registry.cpp reject_reasons.cpp reset_loops.cpp transition_rules.cpp wording.cpp ${checks})
target_link_libraries(rdmatrace_analyzers PUBLIC rdmatrace_traces nlohmann_json::nlohmann_json)
