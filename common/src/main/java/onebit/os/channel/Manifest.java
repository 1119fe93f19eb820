package onebit.os.channel;

import java.util.List;
import java.util.regex.Pattern;
import onebit.os.base.Json;
import onebit.os.base.Malformed;
import tools.jackson.core.JacksonException;

/**
 * What an image was built from. Every image carries it at {@link #PATH}.
 *
 * @param trial whether a source override (`--source`) replaced a pin
 * @param privateKernels whether the engine has the private GPU kernels compiled in
 * @param date when the locked Debian index was made, in ISO 8601; every date in the image is this one
 */
public record Manifest(
        int format,
        String name,
        String version,
        String engine,
        String suite,
        String date,
        String kernel,
        boolean trial,
        boolean privateKernels,
        List<Pin> pins,
        List<DebianPackage> packages) {
    public static final int FORMAT = 1;
    public static final String PATH = "/usr/share/1bit-os/manifest.json";

    /** One pinned input, such as the Debian index or the engine. */
    public record Pin(String name, String value, String url) {
        /** For an input that has no public address. */
        public Pin(String name, String value) {
            this(name, value, "");
        }
    }

    public record DebianPackage(String name, String version, String sha256) {
        private static final Pattern KERNEL_OR_FIRMWARE = Pattern.compile("(linux|firmware)-.*|.*-microcode");

        /** Whether a package's code runs only when the image boots on real hardware. Microcode counts as firmware. */
        public static boolean isKernelOrFirmware(String name) {
            return KERNEL_OR_FIRMWARE.matcher(name).matches();
        }
    }

    public static Manifest parse(byte[] json) throws Malformed {
        try {
            var tree = Json.MAPPER.readTree(json);
            Malformed.unless(tree.path("format").asInt(0) == FORMAT, "its manifest is from a newer 1bit-os");
            return Json.MAPPER.treeToValue(tree, Manifest.class);
        } catch (JacksonException e) {
            throw new Malformed("its manifest is damaged: " + e.getOriginalMessage());
        }
    }
}
