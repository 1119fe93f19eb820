# For `1bit-os box find`.
[Service]
Name=%H
Type=_onebit-os._tcp
Port=8000
TxtText=image=${image.name} version=${image.version} engine=${engine.kind}
