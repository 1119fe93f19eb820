package onebit.os.profile;

import java.util.Optional;

/** What the box's program needs to know of the image that it is part of. Every image carries it at {@link #PATH}. */
public record BoxProfile(String name, String version, String engine, Optional<String> updateUrl, Hardware hardware) {
    public static final String PATH = "/usr/share/1bit-os/box.json";

    /** A PCI device. Each id is four lower-case hex digits. */
    public record Device(String vendor, String device, String driver) {}

    public record Hardware(Device gpu, Device npu) {}
}
