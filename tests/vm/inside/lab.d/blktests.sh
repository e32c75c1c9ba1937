# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# blktests, and commands that pass for one of its tests.

usage_blktests() {
    cat <<'END'
  as-test NAME VARIANT COMMAND    leave the marks that blktests would
  blktests ARGUMENTS...           ./check, with results in /out/blktests
END
}

lab_as_test() {
    local result=/out/results/$2/$1 date status=pass
    date=$(date '+%F %T')
    mkdir -p "${result%/*}"
    rm -f "$result"
    echo "run blktests $1 at $date" >/dev/kmsg
    bash -c "$3" >"$result.out" 2>&1 || status=$'fail\nreason\texit'
    printf 'date\t%s\nstatus\t%s\n' "$date" "$status" >"$result"
}

# blktests cannot compare a release like 6.12.1+deb12-amd64, and then skips tests in silence.
# shellcheck disable=SC2317 # called by blktests
uname() {
    local words
    words=$(command uname "$@")
    if [[ ${FUNCNAME[1]:-} == _have_kver ]]; then words=${words%%+*}; fi
    echo "$words"
}

lab_blktests() {
    if ! exists /blktests/check; then
        mkdir -p /blktests
        mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose \
            blktests /blktests || die "BLKTESTS_DIR was not set at boot"
    fi
    exists /run/udev/control || /lib/systemd/systemd-udevd --daemon 2>/dev/null
    # blktests puts its soft device on every link that has a carrier and no RDMA device yet.
    if [[ $(default_driver) == mlx5 ]]; then
        mlx5_is_active || lab_device_up
    else
        exists /sys/class/net/d0 || dummy_link d0
    fi
    modprobe loop
    export -f uname
    export NVMET_TRTYPES=${NVMET_TRTYPES:-rdma}
    export NVMET_BLKDEV_TYPES=${NVMET_BLKDEV_TYPES:-device}
    export NVME_IMG_SIZE=${NVME_IMG_SIZE:-16M}
    cd /blktests || exit
    exec ./check --output=/out/blktests "$@"
}
