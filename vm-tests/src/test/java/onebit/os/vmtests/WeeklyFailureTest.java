package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import onebit.os.base.Task;
import onebit.os.definition.Definition;
import onebit.os.pins.Holds;
import onebit.os.release.guard.Guard;
import onebit.os.release.guard.Host;
import onebit.os.release.guard.Limits;
import onebit.os.release.guard.Outcome;
import onebit.os.release.guard.Secrets;
import onebit.os.release.guard.Step;
import onebit.os.testing.Shared;
import onebit.os.testing.TestJob;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Failures of the weekly job that take a real image. */
class WeeklyFailureTest {
    @TempDir
    Path work;

    private Outcome guardedTest(TestProject project) throws IOException {
        var limits = new Limits(Duration.ofMinutes(10), 8L << 30, 0, 0, 0, Duration.ZERO, 3, Duration.ZERO, List.of());
        var step = new Step("test", project.cli.builder("test", "-o", work).command(), project.folder, true);
        return new Guard(limits, Host.THIS, new Secrets(List.of()), work.toString(), List.of())
                .run(step, work.resolve("log"));
    }

    @Test
    @LongTest
    void aUnitThatFailsIsAFailedTestWhateverItSays() throws IOException {
        var project = new TestProject("weekly-failing-unit").overlay("/etc/systemd/system/bad.service", """
[Unit]
DefaultDependencies=no
[Service]
Type=oneshot
ExecStart=/bin/sh -c 'echo Connection refused; exit 1'
[Install]
WantedBy=sysinit.target
""");
        project.build();
        var outcome = guardedTest(project);
        assertThat(outcome.inWords()).isEqualTo("failed: test failed");
        assertThat(outcome.failures().getLast().evidence()).contains("bad.service");
    }

    @Test
    @LongTest
    void aQemuThatIsKilledIsNotAFailedTest() throws IOException {
        var project = SharedImage.built();
        var outcome = Task.start(() -> guardedTest(project));
        var serial = work.resolve("serial.log");
        Operator.until(
                "the kernel starts",
                () -> Files.exists(serial) && Files.readString(serial).contains("systemd"));
        ProcessHandle.current()
                .children()
                .filter(child -> commandLine(child).contains(work.toString()))
                .flatMap(ProcessHandle::descendants)
                .filter(process -> commandLine(process).startsWith("qemu-system"))
                .forEach(ProcessHandle::destroyForcibly);
        assertThat(outcome.await().inWords()).isEqualTo("failed: killed by a signal");
        assertThat(serial).isNotEmptyFile();
    }

    private static String commandLine(ProcessHandle process) {
        return Uncheck.get(() -> Files.readString(Path.of("/proc/" + process.pid() + "/cmdline")));
    }

    @Test
    @LongTest
    void aBumpThatBreaksTheBuildIsNarrowedDownToAHoldThatWorks() throws IOException {
        var job = new TestJob(work);
        var project = job.stack.project;
        job.settings(TestJob.bumpingDebian());
        project.write(Definition.FILE_NAME, "[image]\npackages = [\"hello\"]\noverlays = [\"site\"]\n");
        job.lockAPackageWhoseBumpBreaksTheBuild("site");
        job.backdate("curl");
        job.backdate("nginx");

        job.cli.run(job.weekly()).failed(1, "failed at 'build stock'", "old-hello", "The culprit is hello, from 0 to");
        assertThat(job.site).isEmptyDirectory();

        project.write(Holds.FILE, job.reports().getLast().at("/culprit/hold").asString())
                .commit("Hold");
        assertThat(job.stack
                        .cli
                        .run("bump", "debian", "--as-of", Shared.AS_OF)
                        .succeeded()
                        .out())
                .contains("| curl |");
        job.stack.cli.run("build").succeeded();
    }

    @Test
    @LongTest
    void thePreflightRefusesHrxWithoutAKvmThatWorks() throws IOException {
        var job = new TestJob(work);
        Files.writeString(job.settings, Files.readString(job.settings).replace("stock", "hrx"));
        job.cli
                .through(
                        "unshare",
                        "-rm",
                        "sh",
                        "-c",
                        "[ ! -e /dev/kvm ] || mount --bind /dev/null /dev/kvm; exec \"$@\"",
                        "-")
                .run(job.weekly("--preflight"))
                .failed(1, "failed at 'preflight'", "only with a KVM that works", "--engine stock");
    }
}
