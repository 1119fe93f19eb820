package onebit.os.release.guard;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import onebit.os.base.Cause;
import onebit.os.base.IoErrors;
import onebit.os.base.Progress;
import onebit.os.base.Task;
import onebit.os.base.Text;

/** One try of a step: waits for the host, starts the step, and watches it to its end. */
final class Attempt {
    private static final Duration POLL = Duration.ofMillis(250);
    private static final int START_AT = 75;
    private static final int FREEZE_AT = 78;
    private static final int RESUME_AT = 68;
    private static final int KILL_AT = 93;

    private final Guard guard;
    private final Limits limits;
    private final Host host;
    private final Step step;
    private final ProcessTree tree;

    int status = -1;
    List<String> remarks = List.of();
    Duration ran = Duration.ZERO;
    Duration waited = Duration.ZERO;

    private record Stop(Cause cause, boolean mayPass, String why) {}

    Attempt(Guard guard, Step step) {
        this.guard = guard;
        this.limits = guard.limits();
        this.host = guard.host();
        this.step = step;
        this.tree = new ProcessTree(guard.mark());
    }

    /** Empty when it passed. */
    Optional<Diagnosis> run(Path log) throws IOException {
        try (var locks = new GpuLocks()) {
            var busy = step.heavy() ? awaitHost(locks) : Optional.<String>empty();
            if (busy.isPresent()) {
                var why = "waited %s for %s".formatted(Text.seconds(waited), busy.orElseThrow());
                return Optional.of(Diagnosis.own(Cause.HOST_BUSY, false, why, List.of()));
            }
            return runAndJudge(log);
        }
    }

    private Optional<String> awaitHost(GpuLocks locks) throws IOException {
        var since = Instant.now();
        var deadline = since.plus(limits.patience());
        // The locks first: their holder is what most likely has the memory and makes the heat.
        var lacking = locks.take(limits.gpuLocks(), deadline).map(file -> "the GPU lock " + file);
        if (lacking.isEmpty()) {
            for (lacking = lacking(); lacking.isPresent() && Instant.now().isBefore(deadline); lacking = lacking()) {
                Task.sleep(POLL);
            }
        }
        waited = Duration.between(since, Instant.now());
        return lacking;
    }

    private Optional<String> lacking() throws IOException {
        if (host.memoryAvailable() < limits.memoryToStart()) {
            return Optional.of("%s of memory; %s is available"
                    .formatted(Text.size(limits.memoryToStart()), Text.size(host.memoryAvailable())));
        }
        return host.temperature().orElse(0) > START_AT
                ? Optional.of("the CPU to cool to %d C".formatted(START_AT))
                : Optional.empty();
    }

    private Optional<Diagnosis> runAndJudge(Path logFile) throws IOException {
        long kills = host.outOfMemoryKills();
        var builder = new ProcessBuilder(step.command())
                .directory(step.folder().toFile())
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true);
        builder.environment().put(Progress.GUARD_MARK, guard.mark());
        Process process;
        try {
            process = builder.start();
        } catch (IOException e) {
            return Optional.of(Diagnosis.own(Cause.UNKNOWN, false, IoErrors.reason(e), List.of()));
        }
        tree.add(process.toHandle());
        var log = new StepLog(process.getInputStream(), logFile, guard.secrets(), guard.mark());
        Optional<Stop> stop;
        try {
            stop = watch(process);
        } finally {
            tree.end();
        }
        status = process.onExit().join().exitValue();
        var lines = log.lines();
        remarks = List.copyOf(log.remarks);
        if (status == 0) {
            return Optional.empty();
        }
        return Optional.of(
                stop.map(own -> Diagnosis.own(own.cause(), own.mayPass(), "the guard killed it: " + own.why(), lines))
                        .orElseGet(() -> Diagnosis.of(status, host.outOfMemoryKills() - kills, lines, log.failure())));
    }

    private Optional<Stop> watch(Process process) throws IOException {
        boolean frozen = false;
        for (long before = System.nanoTime(); !endsWithinPoll(process); ) {
            long now = System.nanoTime();
            if (frozen) {
                waited = waited.plusNanos(now - before);
            } else {
                ran = ran.plusNanos(now - before);
            }
            before = now;
            long degrees = step.heavy() ? host.temperature().orElse(0) : 0;
            if (degrees >= KILL_AT || (frozen && waited.compareTo(limits.patience()) > 0)) {
                return Optional.of(
                        new Stop(Cause.TOO_HOT, degrees >= KILL_AT, "the CPU was at %d C".formatted(degrees)));
            }
            if (frozen ? degrees <= RESUME_AT : degrees >= FREEZE_AT) {
                frozen = !frozen;
                tree.signal(frozen ? "STOP" : "CONT");
            }
            var stop = brokenLimit();
            if (stop.isPresent()) {
                return stop;
            }
        }
        return Optional.empty();
    }

    private Optional<Stop> brokenLimit() throws IOException {
        if (ran.compareTo(limits.time()) > 0) {
            return Optional.of(new Stop(Cause.TIME_OUT, false, "it ran for over " + Text.seconds(limits.time())));
        }
        long used = tree.memory();
        if (used > limits.memory()) {
            // No retry, since the step would need as much memory again.
            return Optional.of(new Stop(
                    Cause.OUT_OF_MEMORY,
                    false,
                    "it used %s of memory, and its limit is %s"
                            .formatted(Text.size(used), Text.size(limits.memory()))));
        }
        if (step.heavy() && host.memoryAvailable() < limits.memoryFloor()) {
            return Optional.of(new Stop(
                    Cause.OUT_OF_MEMORY,
                    true,
                    "the host had %s available, and the step used %s"
                            .formatted(Text.size(host.memoryAvailable()), Text.size(used))));
        }
        for (var folder : guard.disks()) {
            long free = folder.toFile().getUsableSpace();
            if (free < limits.diskFloor() && Files.exists(folder)) {
                return Optional.of(
                        new Stop(Cause.DISK_FULL, false, "%s had %s free".formatted(folder, Text.size(free))));
            }
        }
        return Optional.empty();
    }

    private static boolean endsWithinPoll(Process process) throws IOException {
        try {
            return process.waitFor(POLL);
        } catch (InterruptedException e) {
            throw Task.interrupted(e);
        }
    }
}
