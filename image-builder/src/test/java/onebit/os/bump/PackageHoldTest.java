package onebit.os.bump;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import onebit.os.base.Workers;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.definition.DefinitionFile;
import onebit.os.engine.StockArchitectures;
import onebit.os.image.BasePackageSet;
import onebit.os.pins.AptRequest;
import onebit.os.pins.Holds;
import onebit.os.pins.LockFile;
import onebit.os.store.Store;
import onebit.os.testing.Shared;
import onebit.os.testing.TestArchive;
import onebit.os.testing.TestDeb;
import onebit.os.testing.TestStack;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.IOFunction;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class PackageHoldTest {
    private static final AptRequest REQUEST = new AptRequest(
            "forky", List.of("main"), new TreeMap<>(Map.of("image", List.of("firmware", "tool", "linux-base-KERNEL"))));

    private final Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);

    @TempDir
    Path work;

    private static TestDeb[] release(String version) {
        return new TestDeb[] {
            new TestDeb("firmware", version),
            new TestDeb("tool", version),
            new TestDeb("linux-base-amd64", version).field("Depends", "linux-base-7." + version),
            new TestDeb("linux-base-7." + version, version)
        };
    }

    @Test
    void aHeldPackageOutlivesItsIndexUntilTheHoldIsLifted() throws IOException {
        var definition = DefinitionFile.read(Shared.write(work.resolve("1bit-os.toml"), ""));
        // The locker takes apt from the cache, and this archive does not have it.
        Shared.PACKAGES.toolbox(Tools.APT);
        try (var archive = new TestArchive(work.resolve("archive"))) {
            var locker = new Locker(Shared.STORE, archive.mirror(), Optional.of(archive.keyring()), Optional.empty());
            var then = now.minus(Duration.ofDays(3));
            archive.publish(then, release("80"));
            Shared.write(
                    definition.lock(),
                    LockFile.text(locker.resolve(definition, REQUEST).lock()));
            var holds = Shared.write(work.resolve(Holds.FILE), """
                    [packages.firmware]
                    version = "80"
                    reason = "83 hangs the GPU"
                    [packages."linux-base-7.80"]
                    version = "80"
                    reason = "gated"
                    """);
            archive.publish(now, release("83"));

            var result = locker.resolve(definition, REQUEST);
            assertThat(result.lock().versions())
                    .isEqualTo(Map.of("firmware", "80", "tool", "83", "linux-base-7.80", "80"));
            assertThat(result.held()).contains(new BumpReport.Held("firmware", "80", "83", "83 hangs the GPU"));
            var lock = LockFile.read(Shared.write(definition.lock(), LockFile.text(result.lock())));
            assertThat(lock).isEqualTo(result.lock());
            assertThat(locker.resolve(definition, REQUEST).lock()).isEqualTo(lock);

            // Once the mirror drops it, only the snapshots of the older index have it.
            var path = lock.packages().getFirst().path();
            var snapshot = archive.mirror().sources(path, then).get(1).getPath().substring(1);
            FileUtils.copyFile(
                    archive.folder.resolve(path).toFile(),
                    archive.folder.resolve(snapshot).toFile());
            Files.delete(archive.folder.resolve(path));
            try (var store = Store.open(work.resolve("cache"))) {
                new Packages(store, archive.mirror(), lock, work, Workers.perCore()).fetch(lock.packages());
            }

            Files.writeString(holds, "[packages.firmware]\nversion = \"79\"\nreason = \"a slip\"\n");
            assertThatThrownBy(() -> locker.resolve(definition, REQUEST))
                    .hasMessageContaining("held at 79, but the lock has 83");
            Files.delete(holds);
            assertThat(locker.resolve(definition, REQUEST).lock().versions()).containsEntry("firmware", "83");
        }
    }

    @Test
    void bumpDebianCommitsTheLockAndReportsTheHold() throws IOException {
        var stack = new TestStack(work);
        var definition = stack.definition();
        var built = Shared.PROJECT.lock();
        // Empty packages of the locked names, in which llama.cpp keeps its version and so its registry.
        var names = new TreeSet<>(List.of("linux-base-7.1", "linux-binary-7.1", "linux-modules-7.1"));
        BasePackageSet.SET.request(definition).sets().values().forEach(names::addAll);
        names.removeIf(name -> name.contains("KERNEL") || name.startsWith("?"));
        Function<String, TestDeb[]> release = version -> Stream.concat(
                        names.stream()
                                .map(name -> new TestDeb(
                                                name,
                                                switch (name) {
                                                    case "llama.cpp-tools" -> StockArchitectures.lockedVersion(built);
                                                    case "firmware-amd-graphics", "nginx" -> version;
                                                    default -> "1";
                                                })
                                        .field("Essential", name.equals("bash") ? "yes" : "no")),
                        Stream.of(new TestDeb("linux-base-amd64", "1").field("Depends", "linux-base-7.1")))
                .toArray(TestDeb[]::new);
        Shared.PACKAGES.toolbox(Tools.APT);
        try (var archive = new TestArchive(work.resolve("archive")).withEmptyComponent("non-free-firmware")) {
            IOFunction<String, String> run = command -> stack.cli
                    .run(Stream.concat(
                                    Stream.of(command.split(" ")),
                                    Stream.of("--mirror", archive.server.address(), "--keyring", archive.keyring()))
                            .toArray())
                    .succeeded()
                    .out();
            archive.publish(now.minusSeconds(60), release.apply("80"));
            run.apply("lock");
            stack.project
                    .write(Holds.FILE, "[packages.firmware-amd-graphics]\nversion = \"80\"\nreason = \"hangs\"\n")
                    .commit("Hold");
            archive.publish(now, release.apply("83"));

            assertThat(run.apply("bump debian"))
                    .contains("| nginx | `80` | `83` |", "| firmware-amd-graphics | `80` | `83` | hangs |");
            assertThat(stack.project.lastChanged()).containsExactly(Definition.DEFAULT_LOCK);
            var head = stack.project.head();
            assertThat(run.apply("bump debian")).contains("Nothing to move", "hangs");
            assertThat(stack.project.head()).isEqualTo(head);
            stack.cli.run("check").succeeded();
        }
    }
}
