// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
#include "traces/events/objects.h"

#include "traces/events/schema.h"

namespace rdmatrace {

std::optional<Address> described_object(Event event) {
  const uint16_t type = event.type();
  if (!is_resource(type) && type != RT_EVENT_device && type != RT_EVENT_nvme_ctrl &&
      type != RT_EVENT_session)
    return std::nullopt;
  return subject_of(event);
}

std::optional<DescribedChannel> described_channel(Event event) {
  if (const auto* host = event.as<event::NvmeQueue>()) return {{host->qp, host->cm_id}};
  if (const auto* target = event.as<event::NvmetQueue>()) return {{target->qp, target->cm_id}};
  if (const auto* other = event.as<event::Channel>()) return {{other->qp, other->cm_id}};
  return std::nullopt;
}

std::vector<uint16_t> descriptions_of(uint32_t kind) {
  switch (kind) {
    case RT_OBJECT_DEVICE:
      return {RT_EVENT_device, RT_EVENT_driver_op, RT_EVENT_inventory, RT_EVENT_holder};
    case RT_OBJECT_PD: return {RT_EVENT_pd};
    case RT_OBJECT_CQ: return {RT_EVENT_cq};
    case RT_OBJECT_QP:
      return {RT_EVENT_qp,      RT_EVENT_nvme_queue, RT_EVENT_nvmet_queue,
              RT_EVENT_cm_call, RT_EVENT_channel,    RT_EVENT_qp_path};
    case RT_OBJECT_MR: return {RT_EVENT_mr};
    case RT_OBJECT_NVME_CTRL: return {RT_EVENT_nvme_ctrl};
    case RT_OBJECT_SESSION: return {RT_EVENT_session};
    default: return {};
  }
}

bool is_session_work(Hook hook) {
  return hook == Hook::nvme_reset || hook == Hook::nvme_delete || hook == Hook::nvme_recover;
}

}  // namespace rdmatrace
