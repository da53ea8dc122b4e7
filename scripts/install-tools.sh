#!/bin/sh
# Installs each named program that is missing: redis, prometheus, compose, chromium.
# A system package is used where that needs no password. Otherwise Redis and Compose come from
# conda-forge and are linked into .tools/bin, which the Makefile puts on PATH.
set -eu

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
PATH=$tools/bin:$PATH

has() { command -v "$1" >/dev/null 2>&1; }

has_redis() {
    server=$(command -v redis-server || command -v valkey-server) || return 1
    [ "$("$server" --version | sed 's/.* v=\([0-9]*\).*/\1/')" -ge 7 ]
}
has_prometheus() { has prometheus && has promtool; }
has_compose() { has docker-compose || docker compose version >/dev/null 2>&1; }
has_chromium() { has chromium || has chromium-browser || has google-chrome; }

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else has sudo && sudo -n "$@"; fi
}

# from_system APT_PACKAGE OTHERS_PACKAGE
from_system() {
    if has apt-get; then
        [ -n "${updated:-}" ] || as_root apt-get update -qq || return 1
        updated=yes
        as_root env DEBIAN_FRONTEND=noninteractive \
            apt-get install -qq --no-install-recommends "$1" >/dev/null
    elif has dnf; then
        as_root dnf install -qy "$2"
    else
        has brew && brew install "$2"
    fi
}

# from_conda PROGRAM, which is also its package's name
from_conda() {
    conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
    "$conda" create -qy -p "$tools/$1" --override-channels -c conda-forge "$1" || return 1
    mkdir -p "$tools/bin"
    ln -sf "../$1/bin/$1" "$tools/bin/$1"
}

install_redis() {
    { from_system redis-server redis && has_redis; } || from_conda redis-server
}
install_prometheus() { from_system prometheus prometheus; } # conda-forge's has no promtool
install_compose() { # Debian 12 has only the retired Compose 1
    from_conda docker-compose || from_system docker-compose docker-compose
}
install_chromium() { from_system chromium chromium; }

status=0
for tool; do
    case $tool in
    redis | prometheus | compose | chromium) ;;
    *)
        echo "unknown tool '$tool'; expected redis, prometheus, compose or chromium" >&2
        exit 2
        ;;
    esac
    "has_$tool" && continue
    echo "Installing $tool"
    if ! { "install_$tool" && hash -r && "has_$tool"; }; then
        echo "Could not install $tool. Install it with your package manager and try again." >&2
        status=1
    fi
done
exit $status
