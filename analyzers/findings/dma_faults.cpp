// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "analyzers/findings/dma_faults.h"

#include <fmt/format.h>

#include "analyzers/model/plugins.h"
#include "base/strings.h"
#include "base/text.h"
#include "logs/splats/reader.h"

namespace rdmatrace {
namespace {

// Intel's line leaves out the PCI domain.
DevicePtr device_at(const Model& model, const std::string& adapter) {
  for (const DevicePtr& device : model.objects.all_devices()) {
    if (text_of(device->facts.adapter).ends_with(adapter)) return device;
  }
  return nullptr;
}

bool is_adapters_module(std::string_view module) {
  return !module.empty() &&
         std::any_of(all_drivers().begin(), all_drivers().end(),
                     [&](const Driver* one) { return contains(one->neighbours, module); });
}

}  // namespace

void explain_dma_faults(Conclusion& conclusion) {
  const Model& model = conclusion.model();
  for (const LogLine& line : model.log.all()) {
    if (line.kind != Message::Kind::dma_fault) continue;
    const DevicePtr device = device_at(model, line.value("adapter"));
    if (line.beside_probes && !device) continue;
    const std::string adapter = device ? device->name : line.value("adapter");
    const std::string address = hex(parse_address(line.value("address")).value_or(0));
    Episode episode;
    episode.add(line);
    Finding& finding =
        conclusion.add(fmt::format("the IOMMU refused a DMA of {} at {}", adapter, address),
                       scene_at(episode, line));
    finding.depth = Depth::adapter;
    finding.reach = std::chrono::seconds(2);
    finding.stands_in = true;
    if (!device && !is_adapters_module(line.value("driver")))
      finding.standing = Finding::Standing::else_nothing;
    finding.links.push_back(kAnyLoggedTrouble);
    if (device) {
      const DeviceUsers users(model.objects, *device);
      finding.links.insert(finding.links.end(), users.links.begin(), users.links.end());
    }
    finding.signature = "dma " + adapter;
    finding.facts.update({{"failure", "dma-fault"}, {"device", adapter}, {"address", address}});
    finding.blame(
        "the adapter used an address that is not mapped for it: a buffer was unmapped while a "
        "request still had it, or was mapped in the wrong direction.",
        false);
    finding.advice = "a kernel with CONFIG_DMA_API_DEBUG names the code that has unmapped it.";
  }
}

}  // namespace rdmatrace
