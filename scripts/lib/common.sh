# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# shellcheck shell=bash
# Sourced by every script: strict mode, at the top of the repository.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

# Debian's own tools come first, and bpftool is in sbin.
export PATH=/usr/bin:/usr/sbin:$PATH

# For the builds that link many test programs.
# shellcheck disable=SC2034
readonly LINK_WITH_MOLD=-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=mold

step() {
    printf '\n== %s (at %d:%02d)\n' "$*" $((SECONDS / 60)) $((SECONDS % 60)) >&2
}

die() {
    echo "${0##*/}: $*" >&2
    exit 2
}

# configure FOLDER OPTION...: runs CMake, unless it ran with these options. It sets up a unity
# build, which is the faster from cold, and ccache, unless an option says otherwise.
configure() {
    local folder=$1 stamp=$1/configured-with
    local options=(-G Ninja -DRDMATRACE_UNITY=ON)
    if command -v ccache >/dev/null; then
        options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
    fi
    options+=("${@:2}")
    if [[ ! -e $stamp || $(<"$stamp") != "${options[*]}" ]]; then
        cmake --fresh -B "$folder" --log-level=WARNING "${options[@]}"
        echo "${options[*]}" >"$stamp"
    fi
}

# compile FOLDER OPTION...: Ninja's default of two jobs more than CPUs only costs memory.
compile() {
    cmake --build "$1" --parallel "$(nproc)" "${@:2}"
}

# sources PATTERN...: the project's files, whether or not they are committed.
sources() {
    local file
    git -c safe.directory="$PWD" ls-files --cached --others --exclude-standard -- "$@" |
        while read -r file; do
            if [[ -f $file ]]; then echo "$file"; fi
        done
}
