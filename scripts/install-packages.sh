#!/bin/sh
# Installs those of the build's Debian or Ubuntu packages that are missing, and of any named here.
set -eu

# The packages for DICOM, HDF5 and the viewer are not in libraries.txt, since the cross build goes without them.
optional="libhdf5-dev g++ libdcmtk-dev libopenjp2-7-dev libmicrohttpd-dev"
wanted="gcc make cmake mricron-data $optional $(xargs <"$(dirname "$0")/libraries.txt") $*"
if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu; assuming that the likes of these are installed: $wanted" >&2
    exit 0
fi

missing=""
for package in $wanted; do
    dpkg-query -W -f='${Status}\n' "$package" 2>/dev/null | grep -q "ok installed" ||
        missing="$missing $package"
done
[ -n "$missing" ] || exit 0

echo "Installing:$missing" >&2
as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}
as_root apt-get update -qq
# shellcheck disable=SC2086 # the list is meant to be split
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
