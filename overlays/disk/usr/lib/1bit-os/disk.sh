# shellcheck shell=sh
# Sourced by the scripts that work on partition tables. All go by the table on the disk: the kernel knows no label for
# a partition that was added or renamed while it runs.

# usage: partition DISK PATTERN [N]. Prints the device of the Nth partition whose line of the table matches.
partition() {
    sfdisk --dump "$1" 2>/dev/null | sed -n "s/ : .*$2.*//p" | sed -n "${3:-1}p"
}

# usage: edit_table DISK SED-SCRIPT. sfdisk writes the second table first, so after a power cut one of the two is whole.
edit_table() {
    table=$(sfdisk --dump "$1" 2>/dev/null) && echo "$table" | sed -E "$2" |
        sfdisk --quiet --force --no-reread --no-tell-kernel --lock --wipe never --wipe-partitions never "$1" 2>/dev/null
}

# usage: name_slot DISK A|B VERITY-LABEL ROOT-LABEL. Sets the types too, which sysupdate changes while it writes.
name_slot() {
    first=$([ "$2" = A ] && echo 2 || echo 4)
    edit_table "$1" "
        /$first : /s/type=[^,]*(.*name=)\"[^\"]*\"/type=2C7357ED-EBD2-46D9-AEC1-23D437EC2BF5\\1\"$3\"/
        /$((first + 1)) : /s/type=[^,]*(.*name=)\"[^\"]*\"/type=4F68BCE3-E8CD-4DB1-96E7-FBCAF984B709\\1\"$4\"/"
}
