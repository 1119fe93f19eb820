[Unit]
Description=Inference engine for %i
Wants=1bit-serve.service
After=1bit-serve.service
PartOf=1bit-serve.service
# DeviceAllow= covers only the devices that exist when the unit starts.
Wants=1bit-gpu.service
After=1bit-gpu.service
Requires=1bit-engine-firewall.service
After=1bit-engine-firewall.service
StartLimitIntervalSec=0
<#include "early.ftli">

[Service]
ExecStart=/usr/libexec/1bit-os/serve %i
SyslogIdentifier=1bit-serve
User=onebit
SupplementaryGroups=render video
StateDirectory=1bit-serve
CacheDirectory=1bit-serve
RuntimeDirectory=1bit-engines/%i
RuntimeDirectoryMode=0750
# In a slice of their own, the engines' weight would count only among themselves.
Slice=system.slice
StartupCPUWeight=500
Restart=always
RestartSec=1
RestartSteps=4
RestartMaxDelaySec=5
LimitMEMLOCK=infinity
DevicePolicy=closed
DeviceAllow=char-drm rw
DeviceAllow=char-accel rw
DeviceAllow=/dev/kfd rw
IPAddressDeny=any
IPAddressAllow=localhost
<#include "hardening.ftli">
