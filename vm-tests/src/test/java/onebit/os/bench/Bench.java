package onebit.os.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import onebit.os.base.Json;
import onebit.os.testing.Shared;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs the benchmark's rows, and prints medians, spreads and ratios. */
@Command(name = "vm-tests/bench", description = "Times 1bit-os beside its peers, interleaved. The peers need root.")
public final class Bench implements Callable<Integer> {
    @Parameters(
            paramLabel = "ROW",
            description =
                    "Any of: clean bump add overlay noop boot size memory scale flash flash-stick delta releases test update weekly box commands model-add model-add-unlimited engine-bump against request token swap (default: all).")
    List<String> names = new ArrayList<>();

    @Option(names = "--runs", description = "How often each side runs (default: 3).")
    int runs = 3;

    @Option(names = "--json", description = "Print an object by row name, each with ours, peer and ratio.")
    boolean json;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] arguments) {
        Locale.setDefault(Locale.ROOT);
        System.exit(new CommandLine(new Bench()).execute(arguments));
    }

    @Override
    public Integer call() throws IOException {
        var work = Shared.STORE.scratchFolder();
        var rows = new Rows(work, runs).byName();
        if (runs < 1 || !rows.keySet().containsAll(names)) {
            System.err.println("error: give --runs of 1 or more, and rows from " + rows.keySet());
            return 2;
        }
        var results = new LinkedHashMap<String, Object>();
        for (var name : names.isEmpty() ? rows.keySet() : names) {
            for (var result : rows.get(name).get()) {
                results.put(result.name(), result.asMap());
                (json ? System.err : System.out).println(result);
            }
        }
        if (json) {
            System.out.print(Json.pretty(results));
        }
        return 0;
    }
}
