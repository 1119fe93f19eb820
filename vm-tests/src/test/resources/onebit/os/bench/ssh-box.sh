#!/bin/sh
# usage: ssh-box.sh SSH-PORT API-PORT MODELS KEYS DAYS
# In the image's root: runs the box's services, prints an admin key, and waits for the end of its input.
export PATH="/usr/libexec/1bit-os:$PATH"
mkdir -p /run/1bit/keys /run/1bit-gateway /run/1bit-proxy /run/sshd /var/lib/1bit/keys /root/.ssh
echo cpu >/run/1bit/device
for model in $(seq "$3"); do
    install -D -m 0644 /usr/share/1bit-os/probe.gguf "/var/lib/1bit/models/model$model/model.gguf"
done
for key in $(seq "$4"); do
    echo "key$key admin 2027-01-01" >"/var/lib/1bit/keys/$(printf 1bit-%s "$key" | sha256sum | cut -c 1-64)"
done
mkdir -p /var/lib/1bit-gateway/usage
for day in $(seq 0 $(($5 - 1))); do
    seq 0 49 | awk '{ print "key" $1 % 10, "model" int($1 / 10), 1000, 1, 2000000, 300000 }' \
        >"/var/lib/1bit-gateway/usage/$(date -u -d "$day days ago" +%F)"
done
start-agent
box gateway >/tmp/gateway.log 2>&1 &
echo "listen 127.0.0.1:$2;" >/run/1bit-proxy/listen.conf
# Two boxes share this host's loopback, so neither may take the fixed port.
sed '/:8002;/d' /usr/lib/1bit-os/nginx.conf | sed 's|include page|include /usr/lib/1bit-os/page|' >/tmp/nginx.conf
nginx -e stderr -c /tmp/nginx.conf -g 'user root; master_process off;' >/tmp/nginx.log 2>&1 &
ssh-keygen -q -t ed25519 -N '' -f /run/1bit/host-key
ssh-keygen -q -t ed25519 -N '' -f /work/key
cp /work/key.pub /root/.ssh/authorized_keys
# Twenty boxes would each see one connection, so none of the twenty may be dropped.
/usr/sbin/sshd -o "ListenAddress=127.0.0.1:$1" -o MaxStartups=100
echo 1bit-1
cat >/dev/null
