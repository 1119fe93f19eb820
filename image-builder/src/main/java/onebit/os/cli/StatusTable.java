package onebit.os.cli;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import onebit.os.api.BoxStatus;
import onebit.os.api.ModelStatus;
import onebit.os.api.ServingStatus;
import onebit.os.api.UpdateStatus;
import onebit.os.base.Text;
import onebit.os.status.StatusText;
import org.apache.commons.lang3.StringUtils;

/** Several boxes' states, with a line for each. */
final class StatusTable {
    private static final List<String> HEADING =
            List.of("box", "version", "health", "model", "memory", "disk free", "updates", "problems");

    private StatusTable() {}

    /** {@code answers} lacks the hosts that could not be asked. */
    static String of(List<String> hosts, Map<String, BoxStatus> answers) {
        var rows = hosts.stream()
                .map(host -> answers.containsKey(host)
                        ? row(host, requireNonNull(answers.get(host)))
                        : List.of(host, "", "no answer"));
        return Text.columns(Stream.concat(Stream.of(HEADING), rows));
    }

    private static List<String> row(String host, BoxStatus status) {
        var text = new StatusText(status);
        var problems = text.problems();
        return Stream.of(
                        host,
                        status.identity().version(),
                        text.health(),
                        status.serving().map(ServingStatus::model).orElse(""),
                        status.models()
                                .flatMap(ModelStatus::memory)
                                .map(memory -> Text.size(memory.used()) + " of " + Text.size(memory.budget()))
                                .orElse(""),
                        Text.size(status.hardware().disk().free()),
                        status.updates().map(StatusTable::updates).orElse(""),
                        problems.isEmpty()
                                ? ""
                                : StringUtils.abbreviate(problems.getFirst(), 60)
                                        + (problems.size() > 1 ? " (and %d more)".formatted(problems.size() - 1) : ""))
                .map(StatusText::printable)
                .toList();
    }

    private static String updates(UpdateStatus updates) {
        if (updates.onTrial()) {
            return "on trial";
        }
        return updates.pending()
                .map(version -> version + " waits")
                .or(updates::schedule)
                .orElse(
                        switch (updates.source()) {
                            case OFF -> "off";
                            case PUSH -> "when pushed";
                            case CHANNEL -> updates.channel();
                        });
    }
}
