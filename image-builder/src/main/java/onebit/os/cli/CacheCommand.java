package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import onebit.os.base.Json;
import onebit.os.base.Places;
import onebit.os.base.Text;
import onebit.os.base.Workers;
import onebit.os.debian.Packages;
import onebit.os.pins.LockFile;
import onebit.os.store.Pruner;
import onebit.os.store.Store;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Show what the cache holds, fill it, or prune it.")
final class CacheCommand extends StoreCommand {
    @Option(names = "--json", description = "Print it as JSON.")
    boolean json;

    @Override
    void run(Store store) throws IOException {
        var kinds = new Pruner(store).usage();
        long total = kinds.stream().mapToLong(Pruner.Kind::size).sum();
        System.out.print(
                json
                        ? Json.pretty(Map.of(
                                "folder", store.root().toString(), "size", total, "limit", limit(), "kinds", kinds))
                        : "%s: %s of %s\n".formatted(store.root(), Text.size(total), Text.size(limit()))
                                + Text.columns(kinds.stream()
                                        .map(kind -> List.of(
                                                kind.name(),
                                                Integer.toString(kind.entries()),
                                                Text.size(kind.size())))));
    }

    @Command(description = "Remove what was used longest ago, downloads last, until the cache is within its limit.")
    void prune(
            @Option(
                            names = "--keep",
                            paramLabel = "SIZE",
                            description = "Such as 2G or 0 (default: ONEBIT_OS_CACHE_LIMIT, or else 20G).")
                    Optional<String> keep)
            throws IOException {
        long limit = keep.map(Text::parseSize).orElseGet(CacheCommand::limit);
        try (var store = Store.open(Places.cache())) {
            System.out.println("Removed " + Text.size(new Pruner(store).prune(limit)));
        }
    }

    @Command(description = "Download every package of a lock, so that it builds and tests with no Debian archive.")
    void fetch(
            @Parameters(paramLabel = "LOCK", description = "Lock files (default: the definition's).") @Nullable
                    List<Path> locks,
            @Mixin ProjectOptions source)
            throws IOException {
        try (var store = Store.open(Places.cache())) {
            for (var lock : locks == null
                    ? List.of(source.project().lock())
                    : locks.stream().map(LockFile::read).toList()) {
                new Packages(store, source.mirror(), lock, Path.of(""), Workers.perCore())
                        .fetch(lock.packages().stream()
                                .filter(locked -> !locked.local())
                                .toList());
            }
        }
    }

    static long limit() {
        return Places.variable("ONEBIT_OS_CACHE_LIMIT").map(Text::parseSize).orElse(Pruner.DEFAULT_LIMIT);
    }
}
