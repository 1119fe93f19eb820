# shellcheck shell=sh
# Sourced by the scripts that read files which people have written.

# usage: plain_text FILE. UTF-8 with plain line ends, and no byte order mark, blank lines or outer spaces.
plain_text() {
    case $(od -A n -t x1 -N 2 "$1") in
    ' ff fe' | ' fe ff') iconv -f UTF-16 -t UTF-8 "$1" ;;
    *) cat "$1" ;;
    esac | LC_ALL=C sed -E '1s/^\xef\xbb\xbf//; s/^[[:space:]]+|[[:space:]]+$//g; /^$/d' | grep -a '' || true
}
