package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import onebit.os.base.Io;
import onebit.os.base.Places;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.channel.ReleaseName;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.release.Site;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.testing.TestJob;
import onebit.os.vm.VmSpec;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.containers.BindMode;
import tools.jackson.databind.JsonNode;

/** The whole job, twice, started by the real cron daemon from the line that `weekly --install` wrote. */
@Tag("long")
class CronTest {
    private static final ReleaseName IMAGE = new ReleaseName("1bit-os", "stock", "");

    private static ImageContainer cronHost(TestJob job, Path work) throws IOException {
        var java = System.getProperty("java.home");
        return ImageContainer.asHost()
                .sharing(work)
                .sharing(Places.cache())
                .sharing(Places.home())
                .withFileSystemBind(java, java, BindMode.READ_ONLY)
                .withFileSystemBind(
                        Shared.PACKAGES.toolbox(Tools.CHECKS).root().toString(), "/tools", BindMode.READ_ONLY)
                .withFileSystemBind(
                        Shared.PACKAGES.toolbox(Tools.VM).root() + "/usr/bin/ssh", "/usr/bin/ssh", BindMode.READ_ONLY)
                .withEnv(Map.of(
                        "JAVA_HOME",
                        java,
                        "ONEBIT_OS_CACHE",
                        Places.cache().toString(),
                        "ONEBIT_OS_KEYS",
                        job.keys.toString()));
    }

    /** Lets cron start the installed command once, at the next full minute. */
    private static JsonNode runOnce(ImageContainer host, TestJob job) throws IOException {
        var reports = job.state.resolve("reports");
        int started = Io.list(reports).size();
        int ended = job.reports().size();
        // cron notices a change by the file's time, in whole seconds.
        host.shell("sleep 1; sed 's/^17 3 \\* \\* 0/* * * * */' /installed | crontab -");
        Operator.until("cron starts the job", () -> Io.list(reports).size() > started);
        host.shell("sleep 1; crontab /installed");
        while (job.reports().size() == ended) {
            Task.sleep(Duration.ofMillis(500));
        }
        var report = job.reports().getLast();
        assertThat(report.get("passed").asBoolean()).as(report.toPrettyString()).isTrue();
        return report;
    }

    @Test
    @Timeout(value = 40, unit = TimeUnit.MINUTES)
    void cronPublishesTwoReleasesAndABoxUpdatesFromTheFirstToTheSecond(@TempDir Path work) throws IOException {
        var job = new TestJob(work.resolve("größe 100% 'ü'"));
        var site = new Site(job.site);
        job.settings(TestJob.bumpingDebian());
        job.stack
                .project
                .write(
                        Definition.FILE_NAME,
                        "[image]\noverlays = [\"site\"]\n[update]\nurl = \"http://127.0.0.1:%d/\"\n"
                                .formatted(Publisher.GUEST_PORT))
                .write("site/etc/grüße.txt", "first");
        job.backdate("curl");
        try (var host = cronHost(job, work)) {
            host.start();
            var install = Text.shellWords(
                    List.of(Places.home() + "/1bit-os", "weekly", "--install", "--settings", job.settings.toString()));
            host.shell("""
                    cp /tools/usr/sbin/cron /usr/sbin/; cp /tools/usr/bin/crontab /usr/bin/
                    mkdir -p /var/spool/cron/crontabs
                    printf '%%s required pam_permit.so\\n' auth account session >/etc/pam.d/cron
                    printf '#!/bin/sh\\ncat >>/mail\\n' >/usr/sbin/sendmail; chmod +x /usr/sbin/sendmail; touch /mail
                    echo '1 1 1 1 * true # the owner wrote this' | crontab -
                    %1$s; %1$s
                    crontab -l >/installed; cron""".formatted(install));
            assertThat(host.shell("crontab -l").lines())
                    .hasSize(2)
                    .first()
                    .asString()
                    .endsWith("the owner wrote this");

            var first = runOnce(host, job);
            var firstVersion = first.get("version").asString();
            assertThat(first.get("pinsMoved").toString()).contains("curl");
            assertThat(first.get("notes").toString()).contains("it has no stable release");
            job.pull();
            assertThat(job.stack.project.lastChanged()).contains(Definition.DEFAULT_LOCK);
            job.cli
                    .run("promote", firstVersion, "--settings", job.settings, "--waive", "no GPU here")
                    .succeeded();

            job.stack.project.write("site/etc/grüße.txt", "second");
            job.push();
            var second = runOnce(host, job);
            assertThat(second.get("notes").toString()).doesNotContain("it has no stable release");
            assertThat(site.releasesOf(IMAGE))
                    .extracting(ReleaseName::version)
                    .containsExactly(second.get("version").asString(), firstVersion);
            assertThat(host.shell("cat /mail")).isEmpty();
        }
        var releases = site.releasesOf(IMAGE);
        assertThat(job.cli.run(job.weekly("--dry-run")).succeeded().out())
                .contains(
                        "its inputs are those of version " + releases.getFirst().version());
        job.cli.run(job.weekly("--status")).succeeded();
        job.cli
                .run("promote", releases.getFirst().version(), "--settings", job.settings, "--waive", "no GPU here")
                .succeeded();
        updateFromTheChannel(job, site.folderOf(releases.getLast()), work.resolve("disk"));
    }

    private static void updateFromTheChannel(TestJob job, Path first, Path disk) throws IOException {
        job.cli
                .run("flash", Publisher.file(first, ReleaseName.DISK), disk, "--yes")
                .succeeded();
        try (var server = new FileServer(job.site);
                var vm = SharedImage.boot(
                        disk, spec -> spec.withDrives(new VmSpec.Drive(disk, VmSpec.Bus.NVME, "disk", 512)))) {
            var owner = new Operator(job.cli, vm);
            vm.awaitHealthy();
            assertThat(vm.shell("cat /etc/gr*e.txt")).isEqualTo("first");
            owner.tunnel(Publisher.GUEST_PORT, server);
            var update = owner.start("update", "--reboot");
            owner.awaitRestart(update);
            update.await().succeeded();
            vm.awaitHealthy();
            assertThat(vm.shell("cat /etc/gr*e.txt")).isEqualTo("second");
        }
    }
}
