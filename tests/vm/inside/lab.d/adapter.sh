# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# The modelled ConnectX, and its faults. docs/contributing/adapter-model.md explains them.

readonly MLX5=/sys/bus/pci/drivers/mlx5_core
modules+=(mlx5_core)

usage_adapter() {
    cat <<'END'
  up mlx5                         in a guest with --adapter connectx
  fault command=COMMAND,NAME[=VALUE]...   ms status syndrome hang after times; calls slept_ms
  fault NAME[=VALUE]              qp_fatal port_down lose_packets only_qp dead command_timeout_ms
END
}

# Prints the serial port that leads to the model.
adapter_line() {
    local port
    for port in /sys/class/virtio-ports/*; do
        if exists "$port/name" && [[ $(<"$port/name") == adapter ]]; then
            echo "/dev/${port##*/}"
            return
        fi
    done
    return 1
}

has_adapter() { adapter_line >/dev/null; }
need_adapter() { has_adapter || die "this guest has no adapter: boot it with --adapter connectx"; }

mlx5_is_active() {
    local state
    for state in /sys/class/infiniband/mlx5_*/ports/1/state; do
        exists "$state" && [[ $(<"$state") == *ACTIVE ]] && return
    done
}

mlx5_has_gid() { grep -qs '^[0:]*ffff:' /sys/class/infiniband/mlx5_*/ports/1/gids/*; }

# mlx5_ib fills a cache with thousands of keys in the background, which would meet a test's faults.
mlx5_has_its_keys() {
    local before
    before=$(ask_adapter CREATE_MKEY.calls)
    sleep 0.2
    (($(ask_adapter CREATE_MKEY.calls) == before))
}

# Also after the driver has recovered the card, which brings a new link without an address.
driver_up_mlx5() {
    local netdev
    need_adapter
    modprobe -a mlx5_ib rdma_ucm
    netdev=$(await compgen -G "$MLX5/*/net/*")
    netdev=${netdev##*/}
    ip address replace "$LOCAL_ADDRESS/24" dev "$netdev"
    ip link set "$netdev" up
    await mlx5_is_active
    await mlx5_has_gid
    await mlx5_has_its_keys
    use_address_of "$netdev"
}

# `rdma link delete` removes only soft devices.
driver_down_mlx5() { if exists /sys/module/mlx5_ib; then rmmod mlx5_ib; fi; }

# Sends NAME or NAME=VALUE to the model.
ask_adapter() {
    local verdict rest
    need_adapter
    # The port admits one opener at a time.
    {
        flock 8
        {
            echo "$1" >&9
            read -r -t 30 -u 9 verdict rest || die "the adapter's model does not answer"
        } 9<>"$(adapter_line)"
    } 8>/run/lab-adapter.lock
    case $verdict in
    ok) [[ -z $rest ]] || echo "$rest" ;;
    unknown) die "the adapter has no fault named ${1%%=*}; \`lab\` lists them" ;;
    *) die "$rest" ;;
    esac
}

adapter_fault() { ask_adapter "$1${2+=$2}"; }
fault_qp_fatal() { adapter_fault "$@"; }
fault_port_down() { adapter_fault "$@"; }
fault_lose_packets() { adapter_fault "$@"; }
fault_only_qp() { adapter_fault "$@"; }
fault_dead() { adapter_fault "$@"; }
fault_command_timeout_ms() { adapter_fault "$@"; }

fault_command() {
    local words setting
    IFS=, read -r -a words <<<"${2:-}"
    ((${#words[@]} > 1)) || die "name a command and a fault, as in command=2RST_QP,ms=300"
    for setting in "${words[@]:1}"; do ask_adapter "${words[0]}.$setting"; done
}

fault_clear() {
    if has_adapter; then adapter_fault "$@"; fi
    if exists "$FAULT" || ! has_adapter; then module_fault "$@"; fi
}

release_adapter() { if has_adapter; then ask_adapter clear=1; fi; }
