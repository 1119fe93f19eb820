# shellcheck shell=sh disable=SC2034
# Sourced by the update scripts. docs/updates.md explains the states.

image_name='' image_version='' image_engine='' update_url=''
# shellcheck source=/dev/null
. /usr/lib/1bit-os/image.sh
keyring=/usr/lib/systemd/import-pubring.pgp
ukis=/efi/EFI/Linux
# pending: the version that waits for its trial. expect: what worked before it. refused/VERSION: why never again.
updates=/var/lib/1bit/update

setting() {
    value=$(grep -s -m 1 . "/var/lib/1bit/settings/$1") || value=$2
    echo "$value" | tr '[:upper:]' '[:lower:]'
}

# Whole or not at all, also after a power cut.
store() {
    mkdir -p "${1%/*}" && echo "$2" >"$1.new" && sync "$1.new" && mv "$1.new" "$1" && sync "${1%/*}"
}

fail() {
    echo "$1" >&2
    exit "${2:-1}"
}

# A UKI with boot tries left.
is_waiting() {
    ls "$ukis/${image_name}_$1"+[1-9]*.efi >/dev/null 2>&1
}

has_address() {
    ip -o address show scope global | grep -q .
}

# With the key on standard input, since any user can read a command line.
ask_proxy() {
    path=$1
    shift
    sed -E '1!d; s/^\xef\xbb\xbf//; s/[[:space:]]//g; s/^/Authorization: Bearer /' /run/1bit/api-key |
        curl --fail --silent --max-time 120 --header @- "$@" "http://127.0.0.1:8002$path"
}
