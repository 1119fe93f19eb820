package onebit.os.release.gate;

import java.nio.file.Path;
import java.util.Map;
import onebit.os.base.BadInput;
import onebit.os.base.Json;

/**
 * What a trusted image replied to the gate's questions. It is stored beside a base's logits.
 *
 * @param madeWith the image and the device, for people to read
 * @param replies by the questions' names
 */
record BaseReplies(int format, String madeWith, Map<String, String> replies) {
    static final int FORMAT = 1;

    static Path beside(Path base) {
        return Path.of(base + ".json");
    }

    static BaseReplies read(Path file) {
        var stored = Json.read(file, BaseReplies.class, "a base's replies");
        if (stored.format() != FORMAT) {
            throw new BadInput(file + " is from a newer 1bit-os", "update 1bit-os");
        }
        return stored;
    }
}
