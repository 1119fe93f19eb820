#!/bin/sh
# usage: front-ends.sh ROW. In a sandbox of the image's root: starts the three front ends, each with a key and with the
# models a and b, of which it can hold one, and measures them. They all end with the sandbox.
export PATH="/usr/libexec/1bit-os:$PATH" GGML_DISABLE_VULKAN=1 VK_LOADER_DRIVERS_DISABLE='*'
key=bench-key
options="--ctx-size 1024 --threads 1 --parallel 1"

mkdir -p /models /lemonade /run/1bit/keys /run/1bit-gateway /run/1bit-proxy /var/lib/1bit-gateway
for name in a b; do
    mkdir -p /var/lib/1bit/models/$name
    cp /usr/share/1bit-os/probe.gguf /models/$name.gguf
    ln /models/$name.gguf /var/lib/1bit/models/$name/
    echo "$options" | tr ' ' '\n' >/var/lib/1bit/models/$name/options
done

echo cpu >/run/1bit/device
echo $key >/var/lib/1bit/api-key
echo $key >/run/1bit/keys/api-key
echo 'listen 8000;' >/run/1bit-proxy/listen.conf
# The sandbox has one user, and nginx's worker could not change to another.
nginx -e stderr -c /usr/lib/1bit-os/nginx.conf -g 'user root; master_process off;' >/tmp/nginx.log 2>&1 &
# nginx with nothing but the engine behind it shows what one hop costs in C.
sed -e 's|/run/1bit-gateway/api.sock|/tmp/direct.sock|' -e 's|include /run/1bit-proxy/listen.conf|listen 8300|' \
    -e '/:8002;/d' -e 's|include page|include /usr/lib/1bit-os/page|' -e 's|/run/1bit-proxy/nginx.pid|/tmp/alone.pid|' \
    -e 's|^http {|& proxy_next_upstream error non_idempotent;|' /usr/lib/1bit-os/nginx.conf >/tmp/alone.conf
nginx -e stderr -c /tmp/alone.conf -g 'user root; master_process off;' >/tmp/alone.log 2>&1 &
box gateway >/tmp/gateway.log 2>&1 &
start-agent
memory=$(($(grep MemTotal /proc/meminfo | tr -dc 0-9) * 1024 * 55 / 100))
for name in a b; do
    echo '{"api":1,"call":"model.set","with":{"name":"'$name'","options":{"more":[],"memory":'$memory'},"reset":[]}}' |
        nc -U -N /run/1bit/agent.sock | tee -a /tmp/calls.log | grep -q '"type":"result"' || ! tail /tmp/*.log || exit 1
done

# shellcheck disable=SC2086 # The options are several words.
LLAMA_API_KEY=$key llama-server --no-webui --offline --models-dir /models --models-max 1 --port 8100 $options >/tmp/router.log 2>&1 &

cat >/lemonade/config.json <<CONFIG
{"extra_models_dir": "/models", "max_loaded_models": 1, "ctx_size": 1024, "host": "127.0.0.1", "port": 8200,
 "llamacpp": {"backend": "system", "args": "--threads 1"}, "log_level": "warning", "log_file": "disabled",
 "offline": true, "broadcast": false, "auto_check_model_updates": false, "inhibit_suspend": false}
CONFIG
LEMONADE_API_KEY=$key HOME=/lemonade XDG_RUNTIME_DIR=/tmp lemond /lemonade /lemonade >/tmp/lemonade.log 2>&1 &

# shellcheck disable=SC2086
/usr/lib/1bit-os/java/bin/java -XX:+UseSerialGC -Xshare:off -cp /classes onebit.os.bench.FrontEndClient "$1" $key \
    llama-server --no-webui --offline -m /models/a.gguf $options 2>/tmp/z-client.log || ! tail -n 3 /tmp/*.log
