#!/bin/sh
# usage: test-podman.sh FOLDER PID
# Serves Podman's API at FOLDER/socket, to the folder's owner, until that process ends. Then it removes the folder.
set -eu
state=$1 tests=$2
exec </dev/null >>"$state/log" 2>&1
# Ctrl-C ends the tests, and the folder must still be removed.
trap '' INT HUP

export CONTAINERS_CONF="$state/containers.conf"
cat >"$CONTAINERS_CONF" <<CONF
[containers]
default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
CONF
set -- podman --root "$state/root" --runroot "$state/run"

"$@" system service --time=0 "unix://$state/socket" &
service=$!
until [ -S "$state/socket" ]; do
    kill -0 "$service"
    sleep 0.1
done
chown --reference="$state" "$state/socket"

tail --pid="$tests" --follow /dev/null
set +e
kill "$service"
wait "$service"
"$@" rm --all --force --time=0
# Without root, an image's files belong to subordinate user ids.
[ "$(id -u)" = 0 ] || "$@" unshare rm -rf "$state/root"
rm -rf "$state"
