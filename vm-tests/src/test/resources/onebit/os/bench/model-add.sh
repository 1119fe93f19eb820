#!/bin/sh
# usage: model-add.sh SIDE REPOSITORY COMMIT FILE SHA256. In a sandbox of the image's root: prints a download's nanoseconds.
export PATH="/usr/libexec/1bit-os:$PATH"
mkdir -p /run/1bit
echo cpu >/run/1bit/device
start-agent
cd /var/lib/1bit || exit
sync
start=$(date +%s%N)
case $1 in
ours)
    echo '{"api":1,"call":"model.add","with":{"from":{"source":"hf:'"$2:$4"'"},"options":{"more":[]},"serve":false}}' |
        nc -U -N /run/1bit/agent.sock >/tmp/calls.log
    grep -rq "$5" models --exclude='*.gguf' || ! tail /tmp/*.log || exit 1
    ;;
curl*)
    curl --silent --show-error --fail --location -o "$4" "$HF_ENDPOINT/$2/resolve/$3/$4"
    echo "$5  $4" | sha256sum --check
    [ "$1" != curl-flushed ] || sync "$4"
    ;;
hf) HOME=/tmp hf download "$2" "$4" --revision "$3" --local-dir . ;;
esac
echo
echo $(($(date +%s%N) - start))
