# shellcheck shell=sh
# Sourced. Maven takes a proxy only from a settings.xml, so a user who has https_proxy and no such file gets one for the run.

# A %40 in a login becomes XML's &#x40;.
as_xml() {
    printf %s "$1" | sed 's/&/\&amp;/g; s/</\&lt;/g; s/%\([0-9A-Fa-f][0-9A-Fa-f]\)/\&#x\1;/g'
}

proxy_settings() {
    address=${1#*://}
    address=${address%%/*}
    server=${address##*@}
    case $server in
    *:*[0-9]) ;;
    *) server=$server:80 ;;
    esac
    echo "<settings><proxies><proxy><host>$(as_xml "${server%:*}")</host><port>$(as_xml "${server##*:}")</port>"
    case $address in
    *:*@*)
        login=${address%@*}
        printf '<username>%s</username><password>%s</password>\n' "$(as_xml "${login%%:*}")" "$(as_xml "${login#*:}")"
        ;;
    esac
    direct=$(as_xml "${no_proxy:-${NO_PROXY:-}}" | sed -E 's/(\*?\.)?([^, ]+)[, ]*/\2|*.\2|/g')
    echo "<nonProxyHosts>$direct</nonProxyHosts></proxy></proxies></settings>"
}

mvn_through_proxy() {
    proxy=$(printf %s "${https_proxy:-${HTTPS_PROXY:-}}" | tr -d '[:space:]')
    if [ -z "$proxy" ] || [ -f "${HOME:-}/.m2/settings.xml" ]; then
        mvn "$@"
        return
    fi
    # The file may hold a password, so it loses its name before it is written.
    settings=$(mktemp)
    exec 7<>"$settings"
    rm "$settings"
    proxy_settings "$proxy" >&7
    mvn --settings /dev/fd/7 "$@"
}
