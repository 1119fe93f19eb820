package onebit.os.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import onebit.os.base.Task;
import onebit.os.channel.ReleaseName;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.format.erofs.CompressionLevel;
import onebit.os.testing.Shared;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import onebit.os.vmtests.FirstVersion;
import onebit.os.vmtests.Operator;

/** What an operator waits for, with today's program and image and with those of the first version. */
final class AgainstFirstVersion {
    private final Deployment today;
    private final Deployment first;

    AgainstFirstVersion(Path work) throws IOException {
        today = new Deployment(
                new Ours(work.resolve("today"), work.resolve("cache")),
                List.of("--compression", CompressionLevel.BEST));
        first = new Deployment(
                new Ours(FirstVersion.launcher(), work.resolve("first"), work.resolve("first-cache")), List.of());
    }

    List<Result> test(int runs) throws IOException {
        return List.of(Result.interleaved("test", runs, _ -> today.test(), _ -> first.test()));
    }

    List<Result> update(int runs) throws IOException {
        var noApi = new Result("update-no-api", "s", new ArrayList<>(), new ArrayList<>());
        return List.of(
                Result.interleaved(
                        "update", runs, run -> today.update(run, noApi.ours()), run -> first.update(run, noApi.peer())),
                noApi);
    }

    List<Result> weekly(int runs) throws IOException {
        return List.of(Result.interleaved("weekly", runs, _ -> today.weekly(), _ -> first.weekly()));
    }

    /** A project whose version 1 is on the stable channel. */
    private static final class Deployment {
        private static final Duration BETWEEN_QUESTIONS = Duration.ofMillis(500);

        private final Ours project;
        private final List<?> releaseOptions;
        private final Path operator;
        private final Path stable;

        Deployment(Ours project, List<?> releaseOptions) throws IOException {
            this.project = project;
            this.releaseOptions = releaseOptions;
            operator = Files.createDirectories(Path.of(project.folder + "-operator"));
            Files.writeString(
                    project.folder.resolve(Definition.FILE_NAME),
                    "\n[update]\nurl = \"http://127.0.0.1:1/\"\n",
                    StandardOpenOption.APPEND);
            project.time("keys");
            stable = build("1");
            project.time(
                    "release", stable, "--to", operator.resolve("site"), "--channel", "stable", "--waive", "no GPU");
        }

        private Path build(String version) throws IOException {
            changeOneFile();
            var out = operator.resolve("image-" + version);
            project.time(Stream.concat(Stream.of("build", "--version", version, "-o", out), releaseOptions.stream())
                    .toArray());
            return out.resolve("1bit-os.raw");
        }

        private void changeOneFile() throws IOException {
            Shared.write(project.folder.resolve("site/etc/motd"), UUID.randomUUID() + "\n");
        }

        double test() throws IOException {
            return project.time("test", stable, "-o", operator.resolve("test"));
        }

        /** The first version's command ends at the restart, so both sides are timed until the boot has finished. */
        double update(int run, List<Double> noApi) throws IOException {
            var version = "2." + run;
            project.time("release", build(version), "--to", operator.resolve("site"));
            var release = operator.resolve("site/1bit-os_stock_" + version);
            var spec = VmSpec.of(stable, operator.resolve("serial.log"));
            try (var vm = Vm.boot(Shared.STORE, Shared.PACKAGES.toolbox(Tools.VM), spec)) {
                vm.awaitHealthy();
                Operator.awaitGood(vm, new ReleaseName("1bit-os", "stock", "1"));
                var start = Instant.now();
                var command = Task.start(
                        () -> project.time("box", "-F", vm.ssh().config(), "vm", "update", release, "--reboot"));
                var lastAnswer = watchUntilRestart(vm);
                vm.awaitHealthy();
                noApi.add(secondsSince(lastAnswer));
                Operator.awaitGood(vm, new ReleaseName("1bit-os", "stock", version));
                command.await();
                return secondsSince(start);
            }
        }

        /** Returns when the API last answered. */
        private static Instant watchUntilRestart(Vm vm) throws IOException {
            var lastAnswer = Instant.now();
            var restart = Task.start(() -> {
                vm.awaitRestart();
                return vm;
            });
            while (!restart.finishesWithin(BETWEEN_QUESTIONS)) {
                if (vm.api().health(Duration.ofSeconds(2)) == 200) {
                    lastAnswer = Instant.now();
                }
            }
            restart.await();
            return lastAnswer;
        }

        double weekly() throws IOException {
            changeOneFile();
            var push = """
                    git init -q --bare "$0"; git init -q -b main; git add -A
                    git -c user.name=bench -c user.email=bench@localhost commit -qm "Change a file"
                    git push -q "$0" main""";
            Result.time(new ProcessBuilder(
                            "sh", "-ec", push, operator.resolve("origin.git").toString())
                    .directory(project.folder.toFile()));
            return project.time("weekly", "--settings", Shared.write(operator.resolve("weekly.toml"), """
                    repository = "origin.git"
                    state = "state"
                    images = [{ engine = "stock" }]
                    bump.debian = false
                    targets.web.folder = "site"
                    """));
        }

        private static double secondsSince(Instant start) {
            return Duration.between(start, Instant.now()).toMillis() / 1000.0;
        }
    }
}
