[Unit]
Description=API proxy on port 8000
Requires=1bit-api-key.service 1bit-firewall.service
After=1bit-api-key.service 1bit-firewall.service
StartLimitIntervalSec=0
<#include "early.ftli">

[Service]
ExecStart=/usr/libexec/1bit-os/proxy
SyslogIdentifier=1bit-proxy
User=onebit-proxy
LoadCredential=api-key:/run/1bit/api-key
LoadCredential=tls-certificate:/run/1bit/tls-certificate
LoadCredential=tls-key:/run/1bit/tls-key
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
