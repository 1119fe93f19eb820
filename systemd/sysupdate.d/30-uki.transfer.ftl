# Last by name, so that no boot entry appears before its root is whole.
<#assign part = "efi">
<#include "source.ftli">

[Target]
Type=regular-file
Path=/efi/EFI/Linux
MatchPattern=${image.name}_@v+@l-@d.efi ${image.name}_@v+@l.efi ${image.name}_@v.efi
# Two, so that one power cut does not condemn a good version.
TriesLeft=2
TriesDone=0
InstancesMax=2
