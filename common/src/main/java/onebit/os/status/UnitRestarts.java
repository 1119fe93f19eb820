package onebit.os.status;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

/** How often systemd has restarted each unit lately. A unit that keeps restarting never counts as failed. */
public final class UnitRestarts {
    public static final int MINUTES = 15;

    /** The id is that of systemd's "Scheduled restart job" message. */
    public static final List<String> COMMAND = List.of(
            "journalctl",
            "--quiet",
            "--boot",
            "--since=-" + MINUTES + "min",
            "--output=cat",
            "--output-fields=UNIT",
            "MESSAGE_ID=5eb03494b6584870a536b337290809b3",
            "_PID=1");

    private UnitRestarts() {}

    /** From the output of {@link #COMMAND}. */
    public static SortedMap<String, Long> parse(String output) {
        return output.lines()
                .filter(line -> !line.isBlank())
                .collect(groupingBy(String::strip, TreeMap::new, counting()));
    }
}
