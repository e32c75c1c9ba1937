# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Waits, and commands without privileges.

usage_helpers() {
    cat <<'END'
  logged TEXT                     wait for a kernel log line with TEXT
  until COMMAND...                wait for a command to succeed
  as-user COMMAND...              run without privileges
END
}

has_logged() { [[ $(dmesg) == *"$1"* ]]; }
lab_logged() { await has_logged "$1"; }
lab_until() { await "$@"; }

lab_as_user() {
    exec setpriv --reuid=user --regid=user --clear-groups "$@"
}
