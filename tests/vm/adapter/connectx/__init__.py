# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""A RoCE ConnectX with one port, which is looped back on itself."""
