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

# A UKI with boot tries left. A power cut in the middle of a rename on FAT leaves an empty file of that name.
is_waiting() {
    for waiting in "$ukis/${image_name}_$1"+[1-9]*.efi; do
        if [ -s "$waiting" ]; then return 0; fi
    done
    return 1
}

# Whether the box has restarted for the pending version, and the boot loader has not counted a try.
restart_was_in_vain() {
    [ -s $updates/restarted ] && [ -e "$(cat $updates/restarted)" ]
}

# A default in the firmware's memory, from the menu's "d" key or an earlier system, wins over versions and boot counts.
# One that names another system's entry matches nothing here, and stays.
forget_default_entry() {
    for variable in Default:default Preferred:preferred; do
        if cat /sys/firmware/efi/efivars/LoaderEntry"${variable%:*}"-4a67b082-* 2>/dev/null | tr -d '\000' |
            grep -q -a -i -F -e @saved -e '*' -e "${image_name}_"; then
            bootctl "set-${variable#*:}" '' || true
        fi
    done
}

has_address() {
    ip -o address show scope global | grep -q .
}

# With the key on standard input, since any user can read a command line.
ask_proxy() {
    path=$1
    shift
    sed 's/^/Authorization: Bearer /' /run/1bit/api-key |
        curl --fail --silent --max-time 120 --header @- "$@" "http://127.0.0.1:8002$path"
}
