# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# An iSER target and initiator.

readonly IQN=iqn.2026-01.test.rdmatrace:lab
modules+=(scsi_transport_iscsi)

usage_iser() {
    cat <<'END'
  iser-up [null|dm|DEVICE]        an iSER target on port 3260
  iser-down
  iser-login | iser-logout        iser-login prints the disk
END
}

iser_group() { echo "$LIO/iscsi/$IQN/tpgt_1"; }

lab_iser_up() {
    local group portal
    group=$(iser_group)
    portal=$group/np/$(own_address):3260
    modprobe -a target_core_iblock ib_isert
    lio_export "$group" iser "${1:-null}"
    # Any initiator may log in and write.
    echo 0 | tee "$group"/attrib/{authentication,demo_mode_write_protect} >/dev/null
    echo 1 >"$group/attrib/generate_node_acls"
    mkdir "$portal"
    echo 1 >"$portal/iser"
    echo 1 >"$group/enable"
}

lab_iser_down() {
    local group
    exists "$LIO/core/iblock_0/iser" || return 0
    group=$(iser_group)
    echo 0 >"$group/enable"
    find "$group/np" -mindepth 1 -maxdepth 1 -delete
    lio_remove "$group" iser
    rmdir "$LIO/iscsi"
}

start_iscsid() {
    mkdir -p /etc/iscsi /run/lock/iscsi
    echo "InitiatorName=$IQN-host" >/etc/iscsi/initiatorname.iscsi
    cat >/etc/iscsi/iscsid.conf <<'END'
node.session.initial_login_retry_max = 0
node.session.cmds_max = 32
node.conn[0].timeo.noop_out_interval = 2
END
    start_daemon iscsid --foreground
    await grep -q ISCSIADM /proc/net/unix
}

lab_iser_login() {
    local node=(--mode node --targetname "${LAB_IQN:-$IQN}" --interface iser
        --portal "${LAB_TARGET:-$(own_address)}:3260")
    modprobe -a sd_mod ib_iser
    exists /run/lab-iscsid.pid || start_iscsid
    iscsiadm "${node[@]}" --op new >&2
    iscsiadm "${node[@]}" --login >&2
    scsi_disk
}

lab_iser_logout() {
    absent '/sys/class/iscsi_session/*' || iscsiadm --mode session --logout
    stop_daemon iscsid
}

stop_host_iser() { lab_iser_logout; }
stop_target_iser() { lab_iser_down; }
