# shellcheck shell=sh
# Sourced: sets JAVA_HOME to a JDK 25 or newer, or exits. Reads each JDK's "release" file, as starting one is slow.

is_recent_jdk() {
    [ -x "$1/bin/javac" ] && [ -r "$1/release" ] || return 1
    while IFS='=".-' read -r key _ major _; do
        if [ "$key" = JAVA_VERSION ]; then
            [ "$major" -ge 25 ]
            return
        fi
    done <"$1/release"
    return 1
}

find_jdk() {
    on_path=$(readlink -f "$(command -v javac)") || on_path=
    for candidate in "${JAVA_HOME:-}" "${on_path%/bin/javac}" /usr/lib/jvm/* /opt/java/* /opt/*jdk* \
        "${HOME:-}"/.sdkman/candidates/java/* "${HOME:-}"/.jdks/* \
        "${SUDO_HOME:-}"/.sdkman/candidates/java/* "${SUDO_HOME:-}"/.jdks/*; do
        if is_recent_jdk "$candidate"; then
            export JAVA_HOME="$candidate"
            return
        fi
    done
    echo "error: no JDK 25 was found" >&2
    echo "  fix: install one (Debian and Ubuntu: openjdk-25-jdk-headless), or set JAVA_HOME to it${SUDO_UID:+ (after sudo: sudo JAVA_HOME=DIR ...)}" >&2
    exit 1
}

find_jdk
# Java reads file names in the locale's encoding, and cron's locale is ASCII.
export LC_ALL=C.UTF-8
