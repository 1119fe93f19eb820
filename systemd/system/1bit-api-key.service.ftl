[Unit]
Description=Choose or make the API key
<#include "early.ftli">

[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/libexec/1bit-os/api-key
ImportCredential=1bit.api-key
SyslogIdentifier=1bit-api-key
