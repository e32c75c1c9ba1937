# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A modelled RDMA adapter for guests; see docs/contributing/adapter-model.md."""
