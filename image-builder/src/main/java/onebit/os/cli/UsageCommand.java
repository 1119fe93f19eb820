package onebit.os.cli;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import onebit.os.api.UsageRequest;
import onebit.os.api.UsageRequest.Column;
import onebit.os.api.UsageRequest.Row;
import onebit.os.base.Text;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(name = "usage", description = "Show requests and tokens by day, key and model.")
final class UsageCommand implements Callable<Integer> {
    private static final List<ToLongFunction<Row>> FIGURES =
            List.of(Row::requests, Row::failed, Row::inputTokens, Row::outputTokens);

    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    @Option(
            names = "--days",
            paramLabel = "N",
            description = "Today and the days before it, in UTC (default: ${DEFAULT-VALUE}).")
    int days = UsageRequest.USUAL_DAYS;

    @Option(
            names = "--by",
            split = ",",
            paramLabel = "COLUMN",
            description = "Some of ${COMPLETION-CANDIDATES}. The others are added up.")
    List<Column> by = List.of();

    @Option(names = "--json", description = "Print the rows as JSON, by host.")
    boolean json;

    @Override
    public Integer call() throws IOException {
        var columns = Stream.of(Column.values())
                .filter(column -> by.isEmpty() || by.contains(column))
                .toList();
        var request = new UsageRequest(Optional.of(days), Optional.of(columns));
        return json ? boxes.asJson(box -> box.call(request)) : boxes.asText(box -> table(columns, box.call(request)));
    }

    private static String table(List<Column> columns, List<Row> rows) {
        if (rows.isEmpty()) {
            return "No request has reached a model in these days.";
        }
        var heading = Stream.concat(
                columns.stream().map(Column::toString), Stream.of("requests", "failed", "tokens in", "tokens out"));
        var body = rows.stream()
                .map(row -> line(Stream.of(row.day(), row.key(), row.model()).flatMap(Optional::stream), List.of(row)));
        var total = line(Stream.iterate("total", _ -> "").limit(columns.size()), rows);
        return Text.columns(Stream.concat(Stream.of(heading.toList()), Stream.concat(body, Stream.of(total))));
    }

    private static List<String> line(Stream<String> names, List<Row> rows) {
        var sums = FIGURES.stream()
                .map(figure -> String.valueOf(rows.stream().mapToLong(figure).sum()));
        return Stream.concat(names, sums).toList();
    }
}
