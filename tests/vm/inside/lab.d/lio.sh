# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# What the SRP and iSER targets share: the kernel's SCSI target.

readonly LIO=/sys/kernel/config/target
modules+=(target_core_mod)

# lio_export GROUP NAME BACKING: makes a backing device LUN 0 of a portal group.
lio_export() {
    local store=$LIO/core/iblock_0/$2 device
    device=$(backing_device "$3")
    mkdir -p "$store" "$1/lun/lun_0"
    echo "udev_path=$device" >"$store/control"
    echo 1 >"$store/enable"
    ln -s "$store" "$1/lun/lun_0/lab"
}

# lio_remove GROUP NAME: undoes lio_export, and removes the group and its target.
lio_remove() {
    rm "$1/lun/lun_0/lab"
    rmdir "$1/lun/lun_0" "$1" "${1%/*}" "$LIO/core/iblock_0/$2"
    rmdir --ignore-fail-on-non-empty "$LIO/core/iblock_0"
}

scsi_disk() { await compgen -G '/dev/sd?'; }
