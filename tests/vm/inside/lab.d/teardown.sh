# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Takes everything down, through the hooks of the other files.

usage_teardown() {
    cat <<'END'
  unload                          every RDMA and storage module
  clean                           undo what the other commands did
END
}

# Adds a loaded module to the caller's `doomed`, after the modules that use it.
doom() {
    local user
    exists "/sys/module/$1/initstate" && [[ " ${doomed[*]} " != *" $1 "* ]] || return 0
    for user in "/sys/module/$1/holders"/*; do doom "${user##*/}"; done
    doomed+=("$1")
}

lab_unload() {
    local module doomed=()
    call_all before_unload_
    # shellcheck disable=SC2154 # lab declares it
    for module in "${modules[@]}"; do doom "$module"; done
    ((${#doomed[@]} == 0)) || rmmod "${doomed[@]}"
}

lab_clean() {
    call_all release_
    call_all stop_host_
    call_all stop_target_
    remove_dm
    lab_device_down
    lab_unload
}
