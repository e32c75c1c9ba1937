// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
// The way that a QP's packets take.
#pragma once

#include "bpf/probe.h"

static __always_inline __u32 mtu_bytes(__u32 mtu) { return mtu ? 128 << mtu % 8 : 0; }

static __always_inline void describe_source(struct rt_qp_path_event* e,
                                            const struct ib_gid_attr* source) {
  if (!source) return;
  bpf_core_read(e->source, sizeof(e->source), &source->gid);
  struct net_device* interface = READ(source, ndev);
  if (!interface) return;
  BPF_CORE_READ_STR_INTO(&e->interface, interface, name);
  e->interface_mtu = READ(interface, mtu);
}

static __always_inline void describe_path(struct rt_qp_path_event* e, struct ib_qp_attr* attr) {
  bpf_core_read(e->destination, sizeof(e->destination), &attr->ah_attr.grh.dgid);
  e->mtu = mtu_bytes(READ(attr, path_mtu));
}
