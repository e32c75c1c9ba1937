# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# An SRP target and initiator.

usage_srp() {
    cat <<'END'
  srp-up [null|dm|DEVICE]         an SRP target
  srp-down
  srp-login | srp-logout          srp-login prints the disk
  srp-reset
END
}

srp_port() {
    local gid
    gid=$(cat /sys/class/infiniband/*/ports/1/gids/0)
    # Only a port named by its GUID admits initiators by IP address.
    echo "$LIO/srpt/${gid:20}"
}

# The target listens on IPv6. An iWARP device then hands it an IPv4 peer as a mapped address, which
# rdma_cm cannot place, so the login is dropped.
readonly SRP_IPV6=fd00:0000:0000:0000:0000:0000:0000:0001
srp_needs_ipv6() { grep -q RNIC /sys/class/infiniband/*/node_type; }

# The target writes zero bytes as soon as it has accepted. If siw has not read the MPA reply by then,
# it takes that write for excess private data and fails the connect. So this holds the write back:
# with its TCP header it has 52 bytes.
delay_first_srp_write() {
    modprobe -a sch_prio sch_netem cls_u32
    tc -batch - <<END
qdisc add dev lo root handle 1: prio bands 4
qdisc add dev lo parent 1:4 netem delay 500ms
filter add dev lo protocol ipv6 u32 match ip6 sport 5555 0xffff match u16 52 0xffff at 4 flowid 1:4
END
}

lab_srp_up() {
    local group acl
    modprobe -a target_core_iblock ib_srpt
    mkdir "$LIO/srpt"
    echo 5555 >"$LIO/srpt/discovery_auth/rdma_cm_port"
    group=$(srp_port)/tpgt_1
    acl=$group/acls/$(own_address)
    if srp_needs_ipv6; then
        ip address replace "$SRP_IPV6/64" dev d0 nodad
        acl=$group/acls/$SRP_IPV6
        delay_first_srp_write
    fi
    lio_export "$group" srp "${1:-null}"
    mkdir -p "$acl/lun_0"
    ln -s "$group/lun/lun_0" "$acl/lun_0/lab"
    echo 1 >"$group/enable"
}

lab_srp_down() {
    local group
    exists "$LIO/core/iblock_0/srp" || return 0
    for group in "$LIO"/srpt/*/tpgt_1; do
        echo 0 >"$group/enable"
        rm "$group"/acls/*/lun_0/lab
        rmdir "$group"/acls/*/lun_0 "$group"/acls/*
        lio_remove "$group" srp
    done
    echo 0 >"$LIO/srpt/discovery_auth/rdma_cm_port"
    rmdir "$LIO/srpt"
    if tc qdisc show dev lo | grep -q prio; then tc qdisc delete dev lo root; fi
}

lab_srp_login() {
    local guid hosts target
    modprobe -a sd_mod ib_srp
    guid=$(</sys/module/ib_srpt/parameters/srpt_service_guid)
    guid=${guid#0x}
    hosts=(/sys/class/infiniband_srp/*)
    target=$(own_address)
    if srp_needs_ipv6; then target="[$SRP_IPV6]"; fi
    echo -n "id_ext=$guid,ioc_guid=$guid,dest=$target:5555" >"${hosts[0]}/add_target"
    scsi_disk
}

lab_srp_logout() {
    local port
    for port in /sys/class/srp_remote_ports/*; do
        if exists "$port"; then echo 1 >"$port/delete"; fi
    done
    await absent '/sys/class/srp_remote_ports/*'
}

# Resets the disk's SCSI host, which makes SRP reconnect.
lab_srp_reset() { sg_reset --host --no-esc "$(scsi_disk)"; }

stop_host_srp() { lab_srp_logout; }
stop_target_srp() { lab_srp_down; }
