# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# RDMA devices. The soft drivers are here; another driver has a file of its own.

readonly LOCAL_ADDRESS=10.0.0.1
modules+=(ib_core)

usage_devices() {
    cat <<'END'
  up [DRIVER] [null|dm|DEVICE]    device-up, then target-up
  device-up [DRIVER] [NETDEV]     rxe0 or siw0; on a dummy link by default
  device-down
END
}

own_address() {
    if exists /run/lab-address; then
        echo "$(</run/lab-address)"
    else
        echo "$LOCAL_ADDRESS"
    fi
}

# Scenarios that run on both drivers name theirs in this file.
default_driver() {
    if exists /run/lab-driver; then
        echo "$(</run/lab-driver)"
    else
        echo rxe
    fi
}

lab_up() {
    lab_device_up "${1:-}"
    lab_target_up "${2:-null}"
}

dummy_link() {
    modprobe dummy numdummies=0
    ip -batch - <<END
link add $1 type dummy
address add $LOCAL_ADDRESS/24 dev $1
link set $1 up
END
}

# Makes a link's address the one that targets listen on.
use_address_of() {
    local address
    read -r _ _ address _ < <(ip -4 -brief address show "$1")
    echo "${address%/*}" >/run/lab-address
}

soft_device() {
    local driver=$1 module=$2 netdev=${3:-d0}
    exists "/sys/class/net/$netdev" || dummy_link "$netdev"
    use_address_of "$netdev"
    modprobe -a "$module" rdma_ucm
    rdma link add "${driver}0" type "$driver" netdev "$netdev"
}

driver_up_rxe() { soft_device rxe rdma_rxe "$@"; }
driver_up_siw() { soft_device siw siw "$@"; }

lab_device_up() {
    local driver=${1:-$(default_driver)}
    defined "driver_up_$driver" || die "no driver named $driver"
    "driver_up_$driver" "${@:2}"
}

lab_device_down() {
    local device
    call_all driver_down_
    # What is left is soft, under whatever name a test gave it.
    for device in /sys/class/infiniband/*; do
        if exists "$device"; then rdma link delete "${device##*/}"; fi
    done
    if exists /sys/class/net/d0; then ip link delete d0; fi
    rm -f /run/lab-address
}
