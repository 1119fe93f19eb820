package onebit.os.agent.boot;

import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.agent.machine.DurableFiles;

/** A version's UKI on the ESP. Its name holds systemd-boot's counter, as in NAME_VERSION+LEFT-DONE.efi. */
public record BootEntry(Path file, String version, State state) {
    public enum State {
        /** It has no counter: it came with the image, or has passed its trial. */
        GOOD,
        /** It has tries left. */
        WAITING,
        /** It has no tries left, which includes its last try. The loader boots it only if there is no other entry. */
        BAD
    }

    static Optional<BootEntry> parse(String imageName, Path file) {
        var name = Pattern.compile(Pattern.quote(imageName) + "_([^+]+)(?:\\+(\\d+)(?:-\\d+)?)?\\.efi")
                .matcher(DurableFiles.nameOf(file));
        if (!name.matches()) {
            return Optional.empty();
        }
        var left = name.group(2);
        var state = left == null ? State.GOOD : left.matches("0+") ? State.BAD : State.WAITING;
        return Optional.of(new BootEntry(file, name.group(1), state));
    }
}
