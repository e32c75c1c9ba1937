# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# An SRP target and initiator.

readonly LIO=/sys/kernel/config/target
modules+=(target_core_mod)

usage_srp() {
    cat <<'END'
  srp-up | srp-down               an SRP target
  srp-login | srp-logout          srp-login prints the disk
END
}

srp_port() {
    local gid
    gid=$(cat /sys/class/infiniband/*/ports/1/gids/0)
    # Only a port named by its GUID admits initiators by IP address.
    echo "$LIO/srpt/${gid:20}"
}

lab_srp_up() {
    local store=$LIO/core/iblock_0/lab port group acl
    modprobe -a target_core_iblock ib_srpt
    mkdir -p "$store" "$LIO/srpt"
    echo "udev_path=$(backing_device null)" >"$store/control"
    echo 1 >"$store/enable"
    echo 5555 >"$LIO/srpt/discovery_auth/rdma_cm_port"
    port=$(srp_port)
    group=$port/tpgt_1
    acl=$group/acls/$(own_address)
    mkdir -p "$group/lun/lun_0" "$acl/lun_0"
    ln -s "$store" "$group/lun/lun_0/lab"
    ln -s "$group/lun/lun_0" "$acl/lun_0/lab"
    echo 1 >"$group/enable"
}

lab_srp_down() {
    local group
    exists "$LIO/core/iblock_0" || return 0
    for group in "$LIO"/srpt/*/tpgt_1; do
        exists "$group" || continue
        echo 0 >"$group/enable"
        rm "$group"/acls/*/lun_0/lab "$group/lun/lun_0/lab"
        rmdir "$group"/acls/*/lun_0 "$group"/acls/* "$group/lun/lun_0" \
            "$group" "${group%/*}"
    done
    echo 0 >"$LIO/srpt/discovery_auth/rdma_cm_port"
    rmdir "$LIO/srpt" "$LIO/core/iblock_0/lab" "$LIO/core/iblock_0"
}

lab_srp_login() {
    local guid hosts
    modprobe -a sd_mod ib_srp
    guid=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
    guid=${guid#0x}
    hosts=(/sys/class/infiniband_srp/*)
    echo -n "id_ext=$guid,ioc_guid=$guid,dest=$(own_address):5555" \
        >"${hosts[0]}/add_target"
    await compgen -G '/dev/sd?'
}

lab_srp_logout() {
    local port
    for port in /sys/class/srp_remote_ports/*; do
        if exists "$port"; then echo 1 >"$port/delete"; fi
    done
    await absent '/sys/class/srp_remote_ports/*'
}

stop_host_srp() { lab_srp_logout; }
stop_target_srp() { lab_srp_down; }
