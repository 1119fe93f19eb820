package onebit.os.release.guard;

import static java.util.stream.Collectors.joining;

import java.util.List;

/**
 * How a step went, over all its tries.
 *
 * @param status of the last try; -1 if it never started
 * @param failures one for each try that failed
 * @param remarks what the last try has said for the report
 * @param seconds without the time spent waiting
 */
public record Outcome(
        String step,
        boolean passed,
        int status,
        List<Diagnosis> failures,
        List<String> remarks,
        long seconds,
        long waitedSeconds,
        String command,
        String reproduce,
        String log) {
    public String inWords() {
        var causes =
                failures.stream().map(one -> one.cause().toString()).distinct().collect(joining(", "));
        if (passed) {
            return failures.isEmpty() ? "passed" : "passed on try %d, after: %s".formatted(failures.size() + 1, causes);
        }
        return "failed: " + causes + (failures.size() > 1 ? " (%d tries)".formatted(failures.size()) : "");
    }
}
