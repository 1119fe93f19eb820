SUBSYSTEM=="kfd", GROUP="render", MODE="0660"
SUBSYSTEM=="drm", KERNEL=="renderD*", GROUP="render", MODE="0660"
SUBSYSTEM=="accel", GROUP="render", MODE="0660"

ACTION!="add|bind", GOTO="1bit_end"
SUBSYSTEM!="pci", GOTO="1bit_end"

# The driver puts a USB4 host's routers to sleep after 15 idle seconds, and counts a disk in a tunnel as use only where
# the firmware's ACPI tables link the two. It turns autosuspend on as it probes, so this must run at "bind" too.
ATTR{class}=="0x0c0340", ATTR{power/control}="on"

# After autosuspend, the NPU hangs on its next job.
ATTR{vendor}=="0x${board.npu.vendor}", ATTR{device}=="0x${board.npu.device}", ATTR{power/control}="on"

# On this one board, three USB controllers never wake once they have slept.
ATTR{vendor}=="0x1022", ATTR{device}=="0x1587|0x1588|0x1589|0x158b", ATTR{[dmi/id]board_name}=="AXB35-02", ATTR{power/control}="on"

LABEL="1bit_end"
