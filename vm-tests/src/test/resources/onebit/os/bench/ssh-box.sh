#!/bin/sh
# usage: ssh-box.sh PORT MODELS DAYS
# In the image's root: runs the agent and sshd, prints a line, and waits for the end of its input.
export PATH="/usr/libexec/1bit-os:$PATH"
mkdir -p /run/1bit /run/sshd /var/lib/1bit /root/.ssh
echo cpu >/run/1bit/device
for model in $(seq "$2"); do
    install -D -m 0644 /usr/share/1bit-os/probe.gguf "/var/lib/1bit/models/model$model/model.gguf"
done
mkdir -p /var/lib/1bit-gateway/usage
for day in $(seq 0 $(($3 - 1))); do
    seq 0 49 | awk '{ print "key" $1 % 10, "model" int($1 / 10), 1000, 1, 2000000, 300000 }' \
        >"/var/lib/1bit-gateway/usage/$(date -u -d "$day days ago" +%F)"
done
start-agent
ssh-keygen -q -t ed25519 -N '' -f /run/1bit/host-key
ssh-keygen -q -t ed25519 -N '' -f /work/key
cp /work/key.pub /root/.ssh/authorized_keys
# Twenty boxes would each see one connection, so none of the twenty may be dropped.
/usr/sbin/sshd -o "ListenAddress=127.0.0.1:$1" -o MaxStartups=100
echo ready
cat >/dev/null
