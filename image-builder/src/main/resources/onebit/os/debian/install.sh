#!/bin/sh
# Turns the sandbox's empty root into a Debian system. Steps come on standard input, one to a line; the last one
# writes the finished root to standard output as a tar archive.
set -eu
umask 022
tools=/run/1bit-os/tools
work=/run/1bit-os/work

# Only a static BusyBox can run until the first files are there.
# Programs ask fakeroot's daemon about each file, which costs a fifth less when both are on one core: this one.
start() {
    busybox=$tools/usr/bin/busybox
    "$busybox" tar -x -o -f "$work/start.tar" -C /
    exec "$busybox" taskset -c "$("$busybox" cut -d ' ' -f 39 /proc/self/stat)" /bin/sh "$work/install.sh" --start-fakeroot
}

# Only one user is mapped in this namespace, so fakeroot remembers owners, modes and capabilities in the kernel's stead.
start_fakeroot() {
    daemon=$("$tools/usr/bin/faked-sysv" </dev/null)
    export FAKEROOTKEY="${daemon%%:*}" FAKEROOTDONTTRYCHOWN=1
    export LD_PRELOAD="$tools/usr/lib/x86_64-linux-gnu/libfakeroot/libfakeroot-sysv.so"
    [ ! -e "$work/owners.so" ] || LD_PRELOAD="$work/owners.so $LD_PRELOAD"
    export DEBIAN_FRONTEND=noninteractive DEBCONF_NONINTERACTIVE_SEEN=true
    # systemctl then behaves as in a chroot, which it cannot tell that this is.
    export SYSTEMD_OFFLINE=1
    mkdir -p /run/lock
    printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
    chmod +x /usr/sbin/policy-rc.d
}

# What the first packages' scripts need of an empty root.
prepare() {
    mkdir -p /var/lib/dpkg /etc/ssh
    : >/var/lib/dpkg/status
    # base-files needs awk before mawk's script has made the link.
    ln -s mawk /usr/bin/awk
    # Host keys would be thrown away, and making them is slow.
    touch /etc/ssh/ssh_host_rsa_key /etc/ssh/ssh_host_ecdsa_key /etc/ssh/ssh_host_ed25519_key
}

run_dpkg() {
    # Scripts expect `hostname --fqdn` to work.
    printf '127.0.0.1 localhost\n127.0.1.1 1bit-os.localdomain 1bit-os\n' >/etc/hosts
    dpkg --force-unsafe-io --force-confnew --log=/dev/null "$@" </dev/null >&2
}

finish() {
    run_dpkg --configure --pending
    if [ -d "$work/sysusers.d" ]; then
        systemd-sysusers "$work"/sysusers.d/* >&2
    fi
    if [ -e "$work/last.sh" ]; then
        sh -e "$work/last.sh" </dev/null >&2
        run_dpkg --triggers-only --pending
    fi
    find / -xdev \( -path /proc -o -path /dev -o -path /run \) -prune -o ! -type l -print0 |
        xargs -0 "$tools/usr/bin/getfattr" --absolute-names --dump --match=- --encoding=hex >/.xattrs
    exec tar --create --file=- --blocking-factor=512 --format=gnu --numeric-owner --sort=name --directory=/ \
        --anchored --exclude='./proc/*' --exclude='./dev/*' --exclude='./run/*' --exclude='./tmp/*' .
}

if [ "${1:-}" = --start-fakeroot ]; then
    start_fakeroot
fi

# The packages' paths have no spaces.
# shellcheck disable=SC2086
while read -r step packages; do
    case $step in
    start) start ;;
    prepare) prepare ;;
    restore) tools=$tools sh -e "$work/restore.sh" ;;
    force) run_dpkg --force-depends --install $packages ;;
    unpack) run_dpkg --no-triggers --unpack $packages ;;
    configure) run_dpkg --no-triggers --configure --pending ;;
    finish) finish ;;
    esac
done
exit 1
