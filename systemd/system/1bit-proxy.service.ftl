[Unit]
Description=API proxy on port 8000
Requires=1bit-api-key.service 1bit-firewall.service
After=1bit-api-key.service 1bit-firewall.service
StartLimitIntervalSec=0
<#include "early.ftli">

[Service]
ExecStartPre=+/usr/libexec/1bit-os/proxy-secrets
ExecStart=/usr/libexec/1bit-os/proxy
ExecReload=+/usr/libexec/1bit-os/proxy-secrets
ExecReload=/usr/libexec/1bit-os/proxy reload
SyslogIdentifier=1bit-proxy
User=onebit-proxy
RuntimeDirectory=1bit-proxy
RuntimeDirectoryMode=0700
StartupCPUWeight=500
Restart=always
RestartSec=1
PrivateDevices=yes
MemoryDenyWriteExecute=yes
<#include "hardening.ftli">

[Install]
WantedBy=multi-user.target
