// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/phase_names.h"

namespace rdmatrace {

const std::map<std::string_view, std::string_view>& phase_names() {
  static const std::map<std::string_view, std::string_view> names{
      {"queued", "waiting for a worker"},
      {"stop", "stopping the controller"},
      {"quiesce", "quiescing block queues"},
      {"disconnect", "disconnecting"},
      {"modify", "modifying QPs"},
      {"drain", "draining QPs"},
      {"cancel", "cancelling commands"},
      {"mr_pool", "freeing MRs"},
      {"qp_destroy", "destroying QPs"},
      {"cq_destroy", "destroying CQs"},
      {"remove_disks", "removing disks"},
      {"free_queues", "freeing queues"},
      {"property_set", "Property Set"},
      {"disable", "waiting for the controller to stop"},
      {"unregister", "unregistering"},
      {"backing_device", "waiting for the backing device"},
      {"connect", "connecting"},
      {"reconnect", "reconnecting"}};
  return names;
}

std::string phase_text(std::string_view phase) {
  const auto found = phase_names().find(phase);
  return std::string(found == phase_names().end() ? phase : found->second);
}

}  // namespace rdmatrace
