package onebit.os.agent.accounts;

import java.io.IOException;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.api.UsageRequest;
import onebit.os.api.UsageRequest.Column;
import onebit.os.api.UsageRequest.Row;
import onebit.os.base.BadInput;

/** The agent's answer to `usage`. It reads the files, so it needs no gateway that runs. */
public record UsageReport(Machine machine) {
    /** Even with the longest names, so many fit into one line of the API. */
    static final int MOST_ROWS = 10_000;

    /** A field is empty if the report is not grouped by it. */
    private record Group(String day, String key, String model) {
        static final Comparator<Group> ORDER =
                Comparator.comparing(Group::day).thenComparing(Group::key).thenComparing(Group::model);

        Row row(UsageCount tally) {
            return new Row(
                    given(day),
                    given(key),
                    given(model),
                    tally.requests(),
                    tally.failed(),
                    tally.inputTokens(),
                    tally.outputTokens());
        }

        private static Optional<String> given(String part) {
            return part.isEmpty() ? Optional.empty() : Optional.of(part);
        }
    }

    public void addTo(Routes routes) {
        routes.on(UsageRequest.class, (request, _) -> rows(request));
    }

    private List<Row> rows(UsageRequest request) throws IOException {
        var by = request.by().orElse(List.of(Column.values()));
        var first = LocalDate.ofInstant(machine.time().now(), ZoneOffset.UTC)
                .minusDays(request.days().orElse(UsageRequest.USUAL_DAYS) - 1L)
                .toString();
        var groups = new TreeMap<Group, UsageCount>(Group.ORDER);
        for (var file : UsageFiles.days(machine.root())) {
            var day = DurableFiles.nameOf(file);
            if (day.compareTo(first) >= 0) {
                UsageFiles.read(file)
                        .forEach((subject, tally) -> groups.merge(
                                new Group(
                                        by.contains(Column.DAY) ? day : "",
                                        by.contains(Column.KEY) ? subject.key() : "",
                                        by.contains(Column.MODEL) ? subject.model() : ""),
                                tally,
                                UsageCount::plus));
            }
            if (groups.size() > MOST_ROWS) {
                throw new BadInput(
                        "the usage has more than %d rows".formatted(MOST_ROWS),
                        "ask for fewer with --days, or add them up with --by");
            }
        }
        return groups.entrySet().stream()
                .map(group -> group.getKey().row(group.getValue()))
                .toList();
    }
}
