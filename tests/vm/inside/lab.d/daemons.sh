# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Servers that outlive the command that started them.

# start_daemon COMMAND...: the command must stay in the foreground.
start_daemon() {
    setsid "$@" </dev/null &>"/tmp/$1.log" &
    echo $! >"/run/lab-$1.pid"
}

stop_daemon() {
    local file=/run/lab-$1.pid pid
    exists "$file" || return 0
    pid=$(<"$file")
    rm "$file"
    if exists "/proc/$pid"; then kill -KILL "$pid"; fi
    await absent "/proc/$pid"
}
