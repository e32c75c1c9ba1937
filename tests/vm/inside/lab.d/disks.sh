# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# The devices behind the targets, and I/O on the disks in front of them.

readonly NULLB=/sys/kernel/config/nullb/nullb0
modules+=(null_blk)

usage_disks() {
    cat <<'END'
  suspend | resume                the dm backing device
  slow MILLISECONDS               before up: null takes that long for each request
  fio [FIO OPTIONS]               write and verify $LAB_DISK, or the nvme disk
END
}

# Prints the path of a backing device, made if need be.
backing_device() {
    case $1 in
    null)
        # 5.10 has memory_backed only in configfs.
        if ! exists "$NULLB"; then
            modprobe null_blk nr_devices=0
            mkdir "$NULLB"
            echo 1024 >"$NULLB/size"
            echo 1 >"$NULLB/memory_backed"
            if exists /run/lab-slow; then
                echo 2 >"$NULLB/irqmode"
                echo "$(</run/lab-slow)000000" >"$NULLB/completion_nsec"
            fi
            echo 1 >"$NULLB/power"
        fi
        echo /dev/nullb0
        ;;
    dm)
        modprobe dm_mod
        dmsetup create lab --noudevsync \
            --table "0 2097152 linear $(backing_device null) 0"
        echo "/dev/$(dmsetup info -c --noheadings -o blkdevname lab)"
        ;;
    *) echo "$1" ;;
    esac
}

lab_slow() {
    before_unload_null
    echo "$1" >/run/lab-slow
}

has_dm() { exists /sys/module/dm_mod && dmsetup info lab &>/dev/null; }
lab_suspend() { dmsetup suspend --noudevsync --nolockfs lab; }
lab_resume() { dmsetup resume --noudevsync lab; }

release_dm() { if has_dm; then lab_resume; fi; }
release_slow() { rm -f /run/lab-slow; }
remove_dm() { if has_dm; then dmsetup remove --noudevsync --retry lab; fi; }
before_unload_null() { if exists "$NULLB"; then rmdir "$NULLB"; fi; }

lab_fio() {
    local disk=${LAB_DISK:-$(lab_disk)}
    fio --name=lab --filename="$disk" --direct=1 --ioengine=libaio \
        --iodepth=8 --rw=randwrite --bsrange=4k-64k --size=4M \
        --verify=crc32c --verify_fatal=1 --verify_state_save=0 \
        --output=/tmp/fio.log "$@"
}
