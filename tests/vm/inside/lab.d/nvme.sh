# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# An nvmet target and an nvme host.

readonly NQN=nqn.2026-01.test.rdmatrace:lab
readonly NVMET=/sys/kernel/config/nvmet
modules+=(nvme_core nvmet)

usage_nvme() {
    cat <<'END'
  target-up [null|dm|DEVICE]      an nvmet subsystem; dm can be suspended
  target-down
  connect [NVME OPTIONS]          to $LAB_TARGET, or to this guest
  controller | disk               print /dev/nvmeX, /dev/nvmeXnY
  reset [COUNT]                   prints the seconds that each one took
  disconnect
END
}

lab_target_up() {
    local subsystem=$NVMET/subsystems/$NQN port=$NVMET/ports/1 device
    device=$(backing_device "${1:-null}")
    modprobe nvmet_rdma
    mkdir "$subsystem" "$subsystem/namespaces/1" "$port"
    echo 1 >"$subsystem/attr_allow_any_host"
    echo -n "$device" >"$subsystem/namespaces/1/device_path"
    echo 1 >"$subsystem/namespaces/1/enable"
    echo rdma >"$port/addr_trtype"
    echo ipv4 >"$port/addr_adrfam"
    echo "${LAB_TARGET:-$(own_address)}" >"$port/addr_traddr"
    echo 4420 >"$port/addr_trsvcid"
    ln -s "$subsystem" "$port/subsystems/"
}

remove_subsystem() {
    local subsystem=$NVMET/subsystems/$NQN port=$NVMET/ports/1
    if exists "$subsystem"; then
        rm -f "$port/subsystems/$NQN" "$subsystem"/allowed_hosts/*
        find "$NVMET/hosts" -mindepth 1 -maxdepth 1 -type d -delete
        rmdir "$port" "$subsystem/namespaces/1" "$subsystem"
    fi
}

lab_target_down() {
    release_dm
    remove_subsystem
    remove_dm
}

lab_controller() {
    local controller
    for controller in /sys/class/nvme/nvme*; do
        exists "$controller" || die "no nvme controller is connected"
    done
    echo "/dev/${controller##*/}"
}

# Prints the nvme disk, if the namespace scan has found it.
scanned_disk() {
    local disk
    for disk in /dev/nvme*n1; do
        [[ -b $disk ]] && echo "$disk" && return
    done
}

lab_disk() {
    lab_controller >/dev/null
    await scanned_disk
}

lab_connect() {
    modprobe nvme_rdma
    nvme connect -t rdma -a "${LAB_TARGET:-$(own_address)}" -s 4420 \
        -n "$NQN" "$@"
    # The namespace scan is I/O that the next step should not race with.
    lab_disk >/dev/null
}

lab_reset() {
    local controller n start micros
    controller=$(lab_controller)
    for ((n = 0; n < ${1:-1}; n++)); do
        start=${EPOCHREALTIME/./}
        # Unlike nvme-cli, the shell adds no start-up time to the figure.
        echo 1 >"/sys/class/nvme/${controller##*/}/reset_controller"
        micros=$((${EPOCHREALTIME/./} - start))
        printf '%d.%06d\n' $((micros / 1000000)) $((micros % 1000000))
    done
}

lab_disconnect() {
    absent '/sys/class/nvme/nvme*' || nvme disconnect-all
}

stop_host_nvme() { lab_disconnect; }
stop_target_nvme() { remove_subsystem; }
