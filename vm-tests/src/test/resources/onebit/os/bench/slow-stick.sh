#!/bin/sh
# Prints the name of a loop device that writes 30 MB/s and reads 100 MB/s, and removes it when standard input ends.
# The limit is below the device, since a cgroup's limit would miss what the kernel writes back from its cache.
libraries=$PWD/qemu/usr/lib/x86_64-linux-gnu
truncate --size 16G medium stick
"$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" qemu/usr/bin/qemu-storage-daemon \
    --daemonize --pidfile pid \
    --object throttle-group,id=usb,x-bps-write=30000000,x-bps-read=100000000 \
    --blockdev "driver=throttle,node-name=stick,throttle-group=usb,file.driver=file,file.filename=$PWD/medium" \
    --export "type=fuse,id=stick,node-name=stick,mountpoint=$PWD/stick,writable=on,allow-other=off" >&2
trap 'kill "$(cat pid)"' EXIT
device=$(losetup --find --show --direct-io=on stick)
echo "$device"
cat >/dev/null
losetup --detach "$device"
