# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# An NFS server and client over RDMA. Version 4 needs no rpcbind.

readonly NFSD=/proc/fs/nfsd NFS_EXPORT=/run/nfs-export NFS_MOUNT=/run/nfs-mount
modules+=(sunrpc)

usage_nfs() {
    cat <<'END'
  nfs-up [dm] | nfs-down          an NFS server on port 20049; dm can be suspended
  nfs-mount [OPTS] | nfs-umount   nfs-mount prints the folder
END
}

lab_nfs_up() {
    modprobe -a nfsd rpcrdma
    mkdir -p "$NFS_EXPORT" /var/lib/nfs/v4recovery
    touch /etc/exports /var/lib/nfs/etab
    if (($#)); then
        local device
        device=$(backing_device "$1")
        mkfs.ext4 -qF -O ^has_journal "$device" 16M
        mount "$device" "$NFS_EXPORT"
    else
        mount -t tmpfs export "$NFS_EXPORT"
    fi
    mount -t nfsd nfsd "$NFSD"
    exportfs -o rw,fsid=0,insecure,no_root_squash,no_subtree_check "*:$NFS_EXPORT"
    start_daemon rpc.mountd --foreground --no-nfs-version 2 --no-nfs-version 3
    echo -3 >"$NFSD/versions"
    echo 10 >"$NFSD/nfsv4gracetime"
    echo rdma 20049 >"$NFSD/portlist"
    echo 2 >"$NFSD/threads"
    # Until then no file can be opened, in case an earlier client wants it back. A kernel
    # that keeps no list of clients refuses to cut that time short.
    echo Y 2>/dev/null >"$NFSD/v4_end_grace" || await grep -q Y "$NFSD/v4_end_grace"
}

lab_nfs_down() {
    exists "$NFS_EXPORT" || return 0
    # Any write starts a server that is not running.
    (($(<"$NFSD/threads") == 0)) || echo 0 >"$NFSD/threads"
    stop_daemon rpc.mountd
    exportfs -ua
    umount "$NFSD" "$NFS_EXPORT"
    rm -r "$NFS_EXPORT" /var/lib/nfs/v4recovery
}

lab_nfs_mount() {
    modprobe -a nfsv4 rpcrdma
    mkdir -p "$NFS_MOUNT"
    mount -t nfs4 -o "vers=4.2,proto=rdma,port=20049,retry=0${1:+,$1}" \
        "${LAB_TARGET:-$(own_address)}:/" "$NFS_MOUNT"
    echo "$NFS_MOUNT"
}

lab_nfs_umount() {
    exists "$NFS_MOUNT" || return 0
    if mountpoint -q "$NFS_MOUNT"; then umount "$NFS_MOUNT"; fi
    rmdir "$NFS_MOUNT"
}

stop_host_nfs() { lab_nfs_umount; }
stop_target_nfs() { lab_nfs_down; }
