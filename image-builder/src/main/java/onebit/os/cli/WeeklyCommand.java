package onebit.os.cli;

import java.io.IOException;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Json;
import onebit.os.base.Progress;
import onebit.os.release.guard.Host;
import onebit.os.release.weekly.InnerStep;
import onebit.os.release.weekly.Report;
import onebit.os.release.weekly.Schedule;
import onebit.os.release.weekly.Status;
import onebit.os.release.weekly.Weekly;
import onebit.os.release.weekly.Workspace;
import onebit.os.store.Pruner;
import onebit.os.store.Store;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Bump, build, test and publish to the weekly channel. Silent on success, unless on a terminal.")
final class WeeklyCommand extends StoreCommand {
    @Mixin
    SettingsOptions source = new SettingsOptions();

    @Option(
            names = "--dry-run",
            description = "Do all but publish and push. With --install, only print what would be installed.")
    boolean dryRun;

    @CommandLine.ArgGroup
    Action action = new Action();

    static final class Action {
        @Option(names = "--install", description = "Run the preflight as cron would, then write the cron line.")
        boolean install;

        @Option(names = "--preflight", description = "Only check that the job could run.")
        boolean preflight;

        @Option(names = "--status", description = "Show the last runs. Fails when no run was good for eight days.")
        boolean status;

        @Option(names = "--step", hidden = true)
        @Nullable
        InnerStep step;
    }

    @Option(names = "--timer", description = "With --install: a systemd timer for this user, not a cron line.")
    boolean timer;

    @Option(names = "--json", description = "Print the report or the status as JSON.")
    boolean json;

    @Option(names = "--image", hidden = true)
    String image = "";

    @Override
    void run(Store store) throws IOException {
        if (timer && !action.install) {
            throw new BadInput("--timer goes with --install", "give both");
        }
        var settings = source.read();
        if (action.step != null) {
            action.step.run(settings, Workspace.of(settings, dryRun), image, store);
        } else if (action.install) {
            install(new Schedule(settings, source.asWords()));
        } else if (action.status) {
            var status = Status.read(settings);
            System.out.print(json ? Json.pretty(status.asJson(settings)) : status.inWords(settings));
            status.requireRecent();
        } else {
            var mode = action.preflight ? Weekly.Mode.PREFLIGHT : dryRun ? Weekly.Mode.DRY_RUN : Weekly.Mode.RELEASE;
            long cacheLimit = CacheCommand.limit();
            var report = new Weekly(settings, Main.commandForAnotherProcess(), source.asWords(), Host.THIS).run(mode);
            // No step can prune the cache, since this process has it open.
            new Pruner(store).pruneUnlessShared(cacheLimit);
            print(report);
        }
    }

    private void print(Report report) {
        if (json) {
            System.out.print(Json.pretty(report));
        }
        if (!report.passed()) {
            var step = report.failedStep;
            throw new Failed(
                    report.summary(),
                    step == null
                            ? "read the report"
                            : StringUtils.defaultIfEmpty(
                                    step.failures().getLast().fix(),
                                    "the report has the log, and the command that reproduces this"));
        }
        if (!json && (report.dryRun || Progress.onTerminal())) {
            System.out.println(action.preflight ? "The preflight passed." : StringUtils.capitalize(report.summary()));
            report.notes.forEach(System.out::println);
        }
    }

    private void install(Schedule schedule) throws IOException {
        if (!dryRun) {
            Progress.step("Running the preflight in cron's environment");
            schedule.rehearse();
            if (timer) {
                schedule.installTimer();
            } else {
                schedule.installInCrontab();
            }
        }
        if (timer) {
            schedule.units().forEach((name, text) -> System.out.println("# " + name + "\n" + text));
        } else {
            System.out.println(schedule.cronLine());
        }
    }
}
