package onebit.os.release.guard;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.Cause;
import onebit.os.base.Failed;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.debian.Tools;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

@Tag("slow")
class GuardTest {
    private static final long MIB = 1 << 20;
    private static final Duration LONG = Duration.ofMinutes(2);

    @TempDir
    Path work;

    private Guard guard(Host host, Duration time, Duration patience, Path... locks) {
        return new Guard(
                new Limits(time, 200 * MIB, 100 * MIB, 50 * MIB, MIB, patience, 3, Duration.ZERO, List.of(locks)),
                host,
                new Secrets(List.of("the-token-1234")),
                UUID.randomUUID().toString(),
                List.of(work));
    }

    private Outcome run(Guard guard, String script) throws IOException {
        return guard.run(new Step("step", List.of("/bin/sh", "-c", script), work, true), work.resolve("log"));
    }

    private Outcome run(String script) throws IOException {
        return run(guard(Host.THIS, LONG, LONG), script);
    }

    private static String program(Object... arguments) {
        return Text.shellWords(new Cli(Path.of(".")).builder(arguments).command());
    }

    /** A host whose sensors a test, or its step, can set. */
    private Host madeUpHost(int availableMib, int degrees) throws IOException {
        Shared.write(work.resolve("host/sys/class/hwmon/hwmon0/name"), "k10temp\n");
        AtomicFile.writeString(
                work.resolve("host/proc/meminfo"), "MemAvailable: %d kB\n".formatted(availableMib * 1024));
        AtomicFile.writeString(work.resolve("host/sys/class/hwmon/hwmon0/temp1_input"), degrees + "000\n");
        return new Host(work.resolve("host"));
    }

    static Stream<Arguments> failures() throws IOException {
        var tools = Shared.PACKAGES.toolbox(Tools.ENGINE).root();
        var compile = "{0}/ld-linux-x86-64.so.2 --library-path {0} $(find %s/usr/libexec -name cc1) -quiet broken.c"
                .formatted(Text.shellWord(tools.toString()))
                .replace("{0}", Text.shellWord(tools + "/usr/lib/x86_64-linux-gnu"));
        var project = program("init", "p") + " >/dev/null 2>&1; ";
        return Stream.of(
                Arguments.of(
                        "ulimit -v 600000; dd if=/dev/zero bs=300M count=1 | sleep 100",
                        Cause.OUT_OF_MEMORY,
                        1,
                        "its limit is 200.0 MiB"),
                Arguments.of(
                        "mkdir small; unshare -rm sh -c 'mount -t tmpfs -o size=64k none small && head -c 1M /dev/zero >small/file'",
                        Cause.DISK_FULL,
                        1,
                        "No space left"),
                Arguments.of(
                        "export ONEBIT_OS_KEYS=keys; [ -d keys ] || " + program("keys") + "; "
                                + program("flash", "http://127.0.0.1:1/release/", "disk", "--yes"),
                        Cause.NETWORK,
                        3,
                        "127.0.0.1:1"),
                Arguments.of("kill -KILL $$", Cause.KILLED, 1, "signal 9"),
                Arguments.of("echo 'out of memory?'; exit 137", Cause.KILLED, 1, "signal 9"),
                Arguments.of(
                        "echo 'int main() { return missing; }' >broken.c; " + compile,
                        Cause.COMPILE_ERROR,
                        1,
                        "broken.c:1:21: error"),
                Arguments.of(
                        project
                                + "printf '[packages.bash]\\nversion = \"1\"\\nreason = \"x\"' >>p/third_party/holds.toml; "
                                + program("check", "--offline", "-f", "p"),
                        Cause.PIN_MISMATCH,
                        1,
                        "bash"),
                Arguments.of(
                        project + "echo 'colour = 1' >>p/1bit-os.toml; " + program("check", "--offline", "-f", "p"),
                        Cause.BAD_INPUT,
                        1,
                        "colour"),
                Arguments.of(
                        "echo 'Connection refused'; seq 50; echo 'error: odd'; exit 3",
                        Cause.UNKNOWN,
                        1,
                        "error: odd"));
    }

    @ParameterizedTest(name = "{1}: {3}")
    @MethodSource("failures")
    void namesARealFailureAndRetriesOnlyWhatCanPass(String script, Cause cause, int tries, String evidence)
            throws IOException {
        var outcome = run(script);
        assertThat(outcome.passed()).isFalse();
        assertThat(outcome.failures()).as(outcome.toString()).hasSize(tries).allSatisfy(one -> {
            assertThat(one.cause()).isEqualTo(cause);
            assertThat(one.evidence()).contains(evidence);
        });
    }

    @Test
    void theKernelsCounterIsEvidenceOnlyForAStepThatWasKilled() throws IOException {
        var guard = guard(madeUpHost(1000, 40), LONG, LONG);
        var count = "echo oom_kill $(wc -l <tries) >host/proc/vmstat; ";
        assertThat(run(guard, "echo >>tries; " + count + "kill -KILL $$").inWords())
                .isEqualTo("failed: out of memory (3 tries)");
        assertThat(run(guard, "echo >>tries; " + count + "exit 1").inWords()).isEqualTo("failed: unknown");
    }

    @Test
    void aPassAfterARetryIsReportedAsSuch() throws IOException {
        assertThat(run("[ -e tried ] && exit; touch tried; echo 'curl: (7) Failed to connect'; exit 7")
                        .inWords())
                .isEqualTo("passed on try 2, after: network");
    }

    /** No wording of ours decides anything, nor does a guest's log that a message quotes. */
    @ParameterizedTest
    @CsvSource({"NETWORK, 3", "TEST_FAILED, 1", "PIN_MISMATCH, 1", "PUBLISH_REFUSED, 1"})
    void aStepsOwnCauseCountsWhateverItsWords(Cause cause, int tries) throws IOException {
        var guard = guard(Host.THIS, LONG, LONG);
        var failure =
                new Failed("reworded:\n    a.c:1: error: No space left on device", "reworded advice").causedBy(cause);

        var outcome = run(
                guard,
                "printf '%%s\\n' %s; exit 1"
                        .formatted(Text.shellWords(List.of(
                                failure.problem(), StepFailure.of(failure).line(guard.mark())))));

        assertThat(outcome.failures())
                .hasSize(tries)
                .allMatch(one -> one.cause() == cause && one.fix().equals("reworded advice"));
        assertThat(work.resolve("log")).content().doesNotContain(guard.mark());
    }

    @Test
    void aRemarkOfAStepThatPassesIsKept() throws IOException {
        assertThat(run("echo other; echo $ONEBIT_OS_GUARD A boot stalled.").remarks())
                .containsExactly("A boot stalled.");
    }

    @Test
    void aTimeOutEndsTheWholeTreeWithItsDaemons() throws IOException {
        var outcome = run(guard(Host.THIS, Duration.ofSeconds(2), LONG), """
                (setsid sh -c 'echo $$ >>pids; exec sleep 100' &)
                env -i /bin/sh -c 'trap "" TERM; echo $$ >>pids; exec sleep 100' & wait""");
        assertThat(outcome.inWords()).isEqualTo("failed: time-out");
        assertThat(Files.readAllLines(work.resolve("pids")))
                .hasSize(2)
                .allSatisfy(pid ->
                        assertThat(Host.lines(Path.of("/proc", pid, "cmdline"))).isEmpty());
    }

    @Test
    void waitsForAScriptsFlockWithoutCountingItAndNotForEver() throws IOException {
        var lock = work.resolve("gpu.lock");
        Task<Outcome> waiting;
        try (var other = new GpuLocks()) {
            assertThat(other.take(List.of(lock), Instant.now().plus(LONG))).isEmpty();
            assertThat(run(guard(Host.THIS, LONG, Duration.ofMillis(200), lock), "touch ran")
                            .inWords())
                    .isEqualTo("failed: host busy");
            waiting = Task.start(() -> run(
                    guard(Host.THIS, Duration.ofSeconds(3), LONG, lock),
                    "touch ran; sleep 0.5; ! flock -n gpu.lock true"));
            assertThat(waiting.finishesWithin(Duration.ofSeconds(4))).isFalse();
            assertThat(work.resolve("ran")).doesNotExist();
        }
        assertThat(waiting.await().inWords()).isEqualTo("passed");
    }

    @ParameterizedTest
    @CsvSource({"60, 40, of memory", "1000, 76, to cool"})
    void doesNotStartOnAHostThatIsFullOrHot(int available, int degrees, String evidence) throws IOException {
        var outcome = run(guard(madeUpHost(available, degrees), LONG, Duration.ofMillis(300)), "true");
        assertThat(outcome.failures().getLast().evidence()).contains(evidence);
        assertThat(outcome.status()).isEqualTo(-1);
    }

    @Test
    void freezesWhenHotAndEndsAStepWhenHotterOrWhenMemoryRunsOut() throws IOException {
        var guard = guard(madeUpHost(1000, 40), LONG, LONG);
        var task = Task.start(() -> run(guard, "echo $$ >>pids; [ $(wc -l <pids) = 3 ] || exec sleep 100"));
        awaitState(1, "S");
        madeUpHost(1000, 78);
        awaitState(1, "T");
        madeUpHost(1000, 68);
        awaitState(1, "S");
        madeUpHost(1000, 93);
        awaitState(1, "");
        madeUpHost(1000, 40);
        awaitState(2, "S");
        madeUpHost(40, 40);
        awaitState(2, "");
        madeUpHost(1000, 40);
        assertThat(task.await().inWords()).isEqualTo("passed on try 3, after: too hot, out of memory");
    }

    /** The state "" is that of a process which is gone. */
    private void awaitState(int attempt, String state) throws IOException {
        for (var deadline = Instant.now().plus(LONG); ; Task.sleep(Duration.ofMillis(20))) {
            var pids = Host.lines(work.resolve("pids"));
            var status = pids.size() < attempt ? null : Host.lines(Path.of("/proc", pids.get(attempt - 1), "status"));
            if (status != null
                    && (state.isEmpty() ? status.isEmpty() : status.toString().contains("State:\t" + state))) {
                return;
            }
            assertThat(Instant.now()).isBefore(deadline);
        }
    }

    @Test
    void endsAStepBeforeTheDiskIsFull() throws IOException {
        var limits = new Limits(LONG, 200 * MIB, 0, 0, Long.MAX_VALUE, LONG, 3, Duration.ZERO, List.of());
        assertThat(run(
                                new Guard(limits, Host.THIS, new Secrets(List.of()), work.toString(), List.of(work)),
                                "sleep 100")
                        .inWords())
                .isEqualTo("failed: disk full");
    }

    @Test
    void noTokenReachesTheLogOrTheOutcome() throws IOException {
        var outcome = run("echo error: the-token-1234 at https://me:hunter2@host/; exit 1");
        assertThat(outcome + Files.readString(work.resolve("log")))
                .contains("[hidden]")
                .doesNotContain("the-token-1234", "hunter2");
    }
}
