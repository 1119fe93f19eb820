package onebit.os.release.guard;

import java.util.List;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/**
 * Why one try of a step failed.
 *
 * @param mayPass whether it can pass by itself, so that another try makes sense
 * @param lines the first real error of the log, with the lines round it
 */
public record Diagnosis(Cause cause, boolean mayPass, String evidence, List<String> lines) {
    private static final int TRY_LATER = 75;
    private static final int SIGNALLED = 128;
    private static final int LAST_SIGNAL = 64;
    private static final int LAST_WORDS = 20;

    private record Sign(Cause cause, Pattern pattern) {
        Sign(Cause cause, String regex) {
            this(cause, Pattern.compile(regex));
        }
    }

    /** The first that matches counts. A failed test quotes its guest's log, whose errors are not the host's. */
    private static final List<Sign> SIGNS = List.of(
            new Sign(Cause.KILLED, "QEMU was killed by signal"),
            new Sign(Cause.UNKNOWN, "this host's KVM failed|says nothing about the image"),
            new Sign(Cause.DISK_FULL, "^(FAILED|error:) .*(No space left on device|Disk quota exceeded)"),
            new Sign(Cause.TEST_FAILED, "^FAILED |^error: (the update test|the hardware gate) failed"),
            new Sign(Cause.DISK_FULL, "No space left on device|Disk quota exceeded"),
            new Sign(Cause.KILLED, "Killed signal terminated program"),
            new Sign(
                    Cause.COMPILE_ERROR,
                    "\\S:\\d+(:\\d+)?: (fatal )?error[: ]|undefined reference to |\\.java:\\[\\d+,\\d+] "),
            new Sign(
                    Cause.PIN_MISMATCH,
                    "its SHA-256 is|, and the record says|is held at .*, but |, but the pin is |, or never published| has no tag | is stale: |^ +[^ :]+ was (added|removed)$|this version of 1bit-os needs "),
            new Sign(Cause.PUBLISH_REFUSED, "^error: publish refused"));

    private static final Pattern NETWORK = Pattern.compile("(?i)connection (refused|reset|timed out)|could not resolve"
            + "|failed to connect|network is unreachable|temporary failure in name|cannot reach|HTTP (429|5\\d\\d)");
    private static final Pattern ERROR = Pattern.compile("(?i)^\\s*(error|fatal|E|CMake Error)\\b|Exception\\b");
    private static final Pattern KILLED = Pattern.compile("(?i)\\bkilled\\b|status 137");

    /** For a step that the guard itself ended, or never started. */
    static Diagnosis own(Cause cause, boolean mayPass, String evidence, List<String> log) {
        return new Diagnosis(cause, mayPass, evidence, end(log));
    }

    /** {@code kernelKills}: by how much the kernel's count of out-of-memory kills rose during the step. */
    static Diagnosis of(int status, long kernelKills, List<String> log) {
        // The counter is shared with other programs, so something of this step must have been killed too.
        if (kernelKills > 0 && (status == SIGNALLED + 9 || find(KILLED, log, 0).isPresent())) {
            return own(
                    Cause.OUT_OF_MEMORY, true, "the kernel's count of out-of-memory kills rose by " + kernelKills, log);
        }
        if (status > SIGNALLED && status <= SIGNALLED + LAST_SIGNAL) {
            return own(Cause.KILLED, false, "it ended as by signal " + (status - SIGNALLED), log);
        }
        for (var sign : SIGNS) {
            var line = find(sign.pattern(), log, 0);
            if (line.isPresent()) {
                return at(sign.cause(), false, log, line.getAsInt());
            }
        }
        // Further up, it was a fault that the step got over.
        var network = find(NETWORK, log, Math.max(0, log.size() - LAST_WORDS));
        if (network.isPresent()) {
            return at(Cause.NETWORK, true, log, network.getAsInt());
        }
        var error = find(ERROR, log, 0);
        return error.isPresent()
                ? at(Cause.UNKNOWN, status == TRY_LATER, log, error.getAsInt())
                : own(Cause.UNKNOWN, status == TRY_LATER, "it ended with status " + status, log);
    }

    private static OptionalInt find(Pattern pattern, List<String> log, int from) {
        return IntStream.range(from, log.size())
                .filter(line -> pattern.matcher(log.get(line)).find())
                .findFirst();
    }

    private static Diagnosis at(Cause cause, boolean mayPass, List<String> log, int line) {
        var around = log.subList(Math.max(0, line - 5), Math.min(log.size(), line + LAST_WORDS));
        // A line that ends in a colon only announces the next.
        int count = log.get(line).endsWith(":") && line + 1 < log.size() ? 2 : 1;
        var evidence = StringUtils.normalizeSpace(String.join(" ", log.subList(line, line + count)));
        return new Diagnosis(cause, mayPass, evidence, List.copyOf(around));
    }

    private static List<String> end(List<String> log) {
        return List.copyOf(log.subList(Math.max(0, log.size() - LAST_WORDS), log.size()));
    }
}
