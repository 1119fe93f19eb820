package onebit.os.release.guard;

import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Cause;
import onebit.os.base.Failure;
import onebit.os.base.Json;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.core.JacksonException;

/**
 * What a step tells the guard as it fails. It travels as a marked line of the step's output, which needs no room on a disk.
 *
 * @param summary the start of the message
 */
public record StepFailure(Cause cause, String summary, String fix) {
    private static final int MAX_TEXT = 500;

    public static StepFailure of(Failure failure) {
        var cause = Failure.causeOf(failure);
        return new StepFailure(
                cause == Cause.UNKNOWN && failure instanceof BadInput ? Cause.BAD_INPUT : cause,
                StringUtils.abbreviate(summaryAt(failure.problem().lines().toList(), 0), MAX_TEXT),
                StringUtils.abbreviate(failure.fix(), MAX_TEXT));
    }

    /** A line, with the next one if it ends in a colon. */
    static String summaryAt(List<String> lines, int line) {
        var two = lines.stream().skip(line).limit(2).toList();
        return StringUtils.normalizeSpace(
                String.join(" ", two.size() == 2 && !two.getFirst().endsWith(":") ? two.subList(0, 1) : two));
    }

    /** Does nothing unless a guard has started this program. */
    public void tellGuard() {
        Places.variable(Progress.GUARD_MARK).ifPresent(mark -> Progress.step(line(mark)));
    }

    String line(String mark) {
        return mark + Json.MAPPER.writeValueAsString(this);
    }

    /** Sandboxes and VMs do not know the mark, so nothing that they print can be mistaken for this line. */
    static Optional<StepFailure> parse(String line, String mark) {
        try {
            return line.startsWith(mark + "{")
                    ? Optional.of(Json.MAPPER.readValue(line.substring(mark.length()), StepFailure.class))
                    : Optional.empty();
        } catch (JacksonException _) {
            // A repository's own 1bit-os may be newer than this one, and know more causes.
            return Optional.empty();
        }
    }

    StepFailure without(Secrets secrets) {
        return new StepFailure(cause, secrets.hide(summary), secrets.hide(fix));
    }
}
