# shellcheck shell=sh disable=SC2154
# What the gate's shell can do. $device is gpu or cpu, and engine_environment exports what the engine's profile says.

# shellcheck source=/dev/null
. /usr/lib/1bit-os/engine.sh
address=http://127.0.0.1:8011
log=/tmp/gate-engine.log
engine_pid=''

# One of the readings that the image's own status shows, or "unknown".
sensor() {
    /usr/libexec/1bit-os/status --sensors 2>/dev/null |
        awk -F = -v key="$1" '$1 == key { value = $2 } END { print value == "" ? "unknown" : value }'
}

temperature() {
    sensor millidegrees | awk '{ print $1 == "unknown" ? $1 : int($1 / 1000) " C" }'
}

power_mode() {
    sensor power-mode
}

# For ten minutes at most. A hot start would lower the figures.
cool_down() {
    for _ in $(seq 600); do
        degrees=$(temperature)
        if [ "$degrees" = unknown ] || [ "${degrees% C}" -le 75 ]; then return; fi
        sleep 1
    done
}

# Runs one of llama.cpp's tools in the environment that the image gives its engine.
tool() (
    cool_down
    engine_environment
    for folder in /usr/libexec/*/ggml; do PATH=$PATH:$folder; done
    exec "$@"
)

start_engine() {
    cool_down
    # Descriptor 9 is the GPU lock.
    engine "$@" --host 127.0.0.1 --port "${address##*:}" >$log 2>&1 9<&- &
    engine_pid=$!
    for _ in $(seq 3000); do
        curl --fail --silent --max-time 5 --output /dev/null $address/health && return
        kill -0 "$engine_pid" 2>/dev/null || break
        sleep 0.2
    done
    cat $log
    return 1
}

stop_engine() {
    if [ -n "$engine_pid" ]; then
        kill "$engine_pid" 2>/dev/null
        wait "$engine_pid"
        engine_pid=''
    fi
}

# usage: post PATH BODY. The body goes through a pipe, since a long prompt does not fit in a program's argument.
post() {
    printf %s "$2" | curl --silent --show-error --max-time 3000 --json @- "$address$1"
}
