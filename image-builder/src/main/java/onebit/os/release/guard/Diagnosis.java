package onebit.os.release.guard;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import onebit.os.base.Cause;
import onebit.os.base.ToolErrors;

/**
 * Why one try of a step failed.
 *
 * @param mayPass whether the failure may be temporary, so that a retry makes sense
 * @param fix the step's own advice, or empty
 * @param lines the first real error of the log, with the lines round it
 */
public record Diagnosis(Cause cause, boolean mayPass, String evidence, String fix, List<String> lines) {

    private static final int TRY_LATER = 75;
    private static final int SIGNALLED = 128;
    private static final int LAST_SIGNAL = 64;
    private static final int LINES_SHOWN = 20;

    private static final Pattern ERROR = Pattern.compile("(?i)^\\s*(error|fatal|E|CMake Error)\\b|Exception\\b");
    private static final Pattern KILLED = Pattern.compile("(?i)\\bkilled\\b|status 137");

    /** For a step that the guard itself ended, or never started. */
    static Diagnosis own(Cause cause, boolean mayPass, String evidence, List<String> log) {
        return new Diagnosis(cause, mayPass, evidence, "", end(log));
    }

    /** {@code kernelKills}: by how much Linux's count of out-of-memory kills rose during the step. */
    static Diagnosis of(int status, long kernelKills, List<String> log, Optional<StepFailure> told) {
        var cause = told.map(StepFailure::cause).orElse(Cause.UNKNOWN);
        var fix = told.map(StepFailure::fix).orElse("");
        // A tool that failed on the user's files may have had a cause of its own, which only the log shows.
        boolean vague = cause == Cause.UNKNOWN || cause == Cause.BAD_INPUT;
        // The counter covers the whole host, so there must also be a sign that one of this step's processes was killed.
        if (kernelKills > 0
                && (status == SIGNALLED + 9
                        || cause == Cause.KILLED
                        || (vague && find(KILLED, log).isPresent()))) {
            return own(
                    Cause.OUT_OF_MEMORY, true, "the kernel's count of out-of-memory kills rose by " + kernelKills, log);
        }
        if (status > SIGNALLED && status <= SIGNALLED + LAST_SIGNAL) {
            return own(Cause.KILLED, false, "it was killed by signal " + (status - SIGNALLED), log);
        }
        // The log is searched only if the step gave no cause, since it may quote a guest's errors, which are not the
        // host's.
        var foreign = vague ? ToolErrors.in(log).orElse(null) : null;
        if (foreign != null) {
            return at(foreign.cause(), mayPass(foreign.cause(), status), fix, log, foreign.line());
        }
        if (told.isPresent()) {
            return new Diagnosis(
                    cause, mayPass(cause, status), told.orElseThrow().summary(), fix, end(log));
        }
        var error = find(ERROR, log);
        return error.isPresent()
                ? at(cause, mayPass(cause, status), fix, log, error.getAsInt())
                : own(cause, mayPass(cause, status), "it ended with status " + status, log);
    }

    private static boolean mayPass(Cause cause, int status) {
        return cause == Cause.NETWORK || status == TRY_LATER;
    }

    private static OptionalInt find(Pattern pattern, List<String> log) {
        return IntStream.range(0, log.size())
                .filter(line -> pattern.matcher(log.get(line)).find())
                .findFirst();
    }

    private static Diagnosis at(Cause cause, boolean mayPass, String fix, List<String> log, int line) {
        var around = log.subList(Math.max(0, line - 5), Math.min(log.size(), line + LINES_SHOWN));
        return new Diagnosis(cause, mayPass, StepFailure.summaryAt(log, line), fix, List.copyOf(around));
    }

    private static List<String> end(List<String> log) {
        return List.copyOf(log.subList(Math.max(0, log.size() - LINES_SHOWN), log.size()));
    }
}
