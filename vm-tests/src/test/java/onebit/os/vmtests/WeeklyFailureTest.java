package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import onebit.os.base.Task;
import onebit.os.definition.Definition;
import onebit.os.format.Manifest;
import onebit.os.release.Site;
import onebit.os.release.guard.Guard;
import onebit.os.release.guard.Host;
import onebit.os.release.guard.Limits;
import onebit.os.release.guard.Outcome;
import onebit.os.release.guard.Secrets;
import onebit.os.release.guard.Step;
import onebit.os.testing.TestJob;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Failures of the weekly job that take a real image. */
class WeeklyFailureTest {
    private static final String UNIT =
            "[Service]\nType=oneshot\nExecStart=%s\n[Install]\nWantedBy=sysinit.target\n[Unit]\nDefaultDependencies=no\n";

    @TempDir
    Path work;

    private Outcome guardedTest(TestProject project) throws IOException {
        var limits = new Limits(Duration.ofMinutes(10), 8L << 30, 0, 0, 0, Duration.ZERO, 3, Duration.ZERO, List.of());
        var step = new Step("test", project.cli.builder("test", "-o", work).command(), project.folder, true);
        return new Guard(limits, Host.THIS, new Secrets(List.of()), work.toString(), List.of())
                .run(step, work.resolve("log"));
    }

    @Test
    void aUnitThatFailsIsAFailedTestWhateverItSays() throws IOException {
        var project = new TestProject("weekly-failing-unit")
                .overlay(
                        "/etc/systemd/system/bad.service",
                        UNIT.formatted("/bin/sh -c 'echo Connection refused; exit 1'"));
        project.build();
        var outcome = guardedTest(project);
        assertThat(outcome.inWords()).isEqualTo("failed: test failed");
        assertThat(outcome.failures().getLast().evidence()).contains("bad.service");
    }

    @Test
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

    @Test
    @Tag("long")
    void aBumpThatBreaksTheBootIsNarrowedDownToOnePackage() throws IOException {
        var job = new TestJob(work);
        job.settings(TestJob.bumpingDebian());
        job.stack
                .project
                .write(Definition.FILE_NAME, "[image]\noverlays = [\"site\"]\n")
                .write(
                        "site/etc/systemd/system/picky.service",
                        UNIT.formatted("/bin/sh -c 'grep -A1 -w nftables %s | grep -q 0~'".formatted(Manifest.PATH)));
        job.backdate("curl");
        job.backdate("nftables");
        var before = job.stack.project.head();
        job.cli.run(job.weekly()).failed(1, "test failed", "The culprit is nftables", "[packages.\"nftables\"]");
        var report = job.reports().getLast();
        assertThat(Path.of(report.get("folder").asString(), "stock/serial.log"))
                .content()
                .contains("picky.service");
        assertThat(report.at("/culprit/hold").asString()).doesNotContain("curl");
        assertThat(new Site(job.site).releases()).isEmpty();
        job.pull();
        assertThat(job.stack.project.head()).isEqualTo(before);
    }
}
