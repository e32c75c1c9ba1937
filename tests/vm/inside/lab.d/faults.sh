# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Faults: the parameters of the fault module, and those that other files add.

readonly FAULT=/sys/module/rdma_fault/parameters

usage_faults() {
    cat <<'END'
  fault [NAME=VALUE | NAME]...    set or print; loads the fault module
END
}

load_fault_module() { exists "$FAULT" || modprobe rdma_fault; }

module_fault() {
    load_fault_module
    exists "$FAULT/$1" || die "no fault named $1"
    if (($# == 2)); then
        echo "$2" >"$FAULT/$1"
    else
        echo "$(<"$FAULT/$1")"
    fi
}

lab_fault() {
    local setting name handler
    (($#)) || load_fault_module
    for setting; do
        name=${setting%%=*}
        handler=fault_$name
        defined "$handler" || handler=module_fault
        if [[ $setting == *=* ]]; then
            "$handler" "$name" "${setting#*=}"
        else
            "$handler" "$name"
        fi
    done
}

release_faults() { if exists "$FAULT"; then module_fault clear 1; fi; }
