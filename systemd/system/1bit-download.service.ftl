[Unit]
Description=Download models and read their headers, for the agent
Requires=1bit-download.socket
After=1bit-download.socket network.target
# At a limit systemd would close the socket for good. The agent pauses between its tries.
StartLimitIntervalSec=0

[Service]
Type=exec
ExecStart=/usr/libexec/1bit-os/box download
# Java takes over a socket only as its standard input.
StandardInput=socket
StandardOutput=journal
SyslogIdentifier=1bit-download
# How the JVM exits after SIGTERM.
SuccessExitStatus=143
# It can write no file that lasts: the bytes go to the agent.
User=onebit-fetch
PrivateDevices=yes
<#include "hardening.ftli">
