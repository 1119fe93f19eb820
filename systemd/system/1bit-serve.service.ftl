[Unit]
Description=API gateway, with the default model's engine
Wants=1bit-api-key.service 1bit-gpu.service
StartLimitIntervalSec=0
<#include "early.ftli">

[Service]
ExecStart=/usr/libexec/1bit-os/box gateway
# This runs at once, so the model loads while Java starts.
ExecStartPost=-+/usr/libexec/1bit-os/start-engine
SyslogIdentifier=1bit-gateway
User=onebit-gateway
SupplementaryGroups=onebit
RuntimeDirectory=1bit-gateway
StateDirectory=1bit-gateway
StateDirectoryMode=0700
StartupCPUWeight=500
Restart=always
RestartSec=1
# The engines keep their models when the gateway alone has ended.
RestartMode=direct
# How the JVM exits after SIGTERM.
SuccessExitStatus=143
PrivateDevices=yes
IPAddressDeny=any
IPAddressAllow=localhost
<#include "hardening.ftli">

[Install]
WantedBy=multi-user.target
