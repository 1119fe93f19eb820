package onebit.os.profile;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import org.apache.commons.lang3.EnumUtils;
import org.apache.commons.lang3.StringUtils;

/** A program in the image's checks.d, which `test` and an update's trial run on the booted system. */
public record OwnCheck(String name, Set<Need> needs) {
    public static final String FOLDER = "/etc/1bit/checks.d";

    /** How much of a program is searched for its "1bit-needs:" line. */
    public static final int HEADER_BYTES = 4096;

    public static final Duration TIME_LIMIT = Duration.ofSeconds(60);

    /** For all of an image's checks together. The initrd's deadline for a trial allows for it. */
    public static final Duration TOTAL_TIME_LIMIT = Duration.ofMinutes(10);

    private static final Pattern NEEDS = Pattern.compile("(?i)1bit-needs[ \t]*:([^\r\n]*)");

    public enum Need {
        HARDWARE,
        NETWORK
    }

    /** {@code start} is the file's first bytes. */
    public static OwnCheck of(String path, byte[] start) {
        var name = StringUtils.substringAfterLast(path, '/');
        if (!name.matches("[\\w.+-]+")) {
            throw new BadInput(
                    "the check %s has an invalid name".formatted(path), "use only letters, digits and . _ + -");
        }
        var needs = EnumSet.noneOf(Need.class);
        NEEDS.matcher(new String(start, ISO_8859_1))
                .results()
                .flatMap(line -> List.of(StringUtils.split(line.group(1), ", \t")).stream())
                .forEach(word -> {
                    var need = EnumUtils.getEnumIgnoreCase(Need.class, word);
                    if (need == null) {
                        throw new BadInput(
                                "the check %s needs '%s', which is unknown".formatted(path, word),
                                "after \"1bit-needs:\", write hardware, network or both");
                    }
                    needs.add(need);
                });
        return new OwnCheck(name, needs);
    }

    /** It prints the end of the check's output, and exits with the check's status. */
    public List<String> command(Duration timeLimit) {
        return List.of("/usr/libexec/1bit-os/run-check", FOLDER + "/" + name, Long.toString(timeLimit.toSeconds()));
    }
}
