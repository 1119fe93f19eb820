package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import onebit.os.base.Places;
import onebit.os.channel.ReleaseName;
import onebit.os.definition.Definition;
import onebit.os.pins.Holds;
import onebit.os.release.Site;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.testing.TestJob;
import onebit.os.testing.TestRepository;
import onebit.os.vm.VmSpec;
import org.apache.commons.io.FileUtils;
import org.eclipse.jgit.dircache.DirCache;
import org.eclipse.jgit.util.FS;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Five weeks of an operator, who has installed the .deb and lets cron run the line that `weekly --install` wrote. */
@LongTest
@Timeout(value = 150, unit = TimeUnit.MINUTES)
class CronTest {
    @TempDir
    Path work;

    private TestJob job;
    private TestRepository project;
    private CronHost host;

    @BeforeEach
    void setUpTheHost() throws IOException {
        job = new TestJob(work.resolve("größe 100% 'ü'"));
        job.settings(TestJob.bumpingDebian());
        project = job.stack.project;
        host = new CronHost(job, work);
    }

    @AfterEach
    void stop() {
        host.close();
    }

    @Test
    void onAProjectFromInit() throws IOException {
        host.run("init", work.resolve("lab"));
        FileUtils.copyDirectory(
                work.resolve("lab").toFile(),
                project.folder.toFile(),
                null,
                false,
                StandardCopyOption.COPY_ATTRIBUTES,
                StandardCopyOption.REPLACE_EXISTING);
        project.replace(Definition.FILE_NAME, "# url = \"https://releases.example.org/\"", updateUrl());
        fiveRuns("overlays/site");
    }

    /** The installed program has an overlays/serve too, so a change there arrives only if the clone's program builds. */
    @Test
    void onTheRepositoryOf1bitOsItself() throws IOException {
        var index = DirCache.read(Places.home().resolve(".git/index").toFile(), FS.DETECTED);
        for (var entry : index.getEntriesWithin("")) {
            var copy = project.folder.resolve(entry.getPathString());
            Files.createDirectories(copy.getParent());
            Files.copy(
                    Places.home().resolve(entry.getPathString()),
                    copy,
                    LinkOption.NOFOLLOW_LINKS,
                    StandardCopyOption.REPLACE_EXISTING);
        }
        project.replace(Definition.FILE_NAME, "[engine]", "[update]\n" + updateUrl() + "\n[engine]");
        project.replace(Definition.FILE_NAME, "overlays = []", "overlays = [\"overlays/site\"]")
                .write("overlays/site/etc/site", "");
        fiveRuns("overlays/serve");
    }

    private void fiveRuns(String overlay) throws IOException {
        var greeting = overlay + "/etc/grüße.txt";
        project.write(greeting, "first");
        job.backdate("curl");
        host.run(job.weekly("--install"));
        host.run(job.weekly("--install"));
        assertThat(host.crontab()).hasSize(2).first().asString().endsWith("the owner wrote this");

        var first = goodRun();
        assertThat(first.get("pinsMoved").toString()).contains("curl");
        assertThat(first.get("notes").toString()).contains("it has no stable release");
        job.pull();
        assertThat(project.lastChanged()).contains(Definition.DEFAULT_LOCK);

        project.replace(Definition.FILE_NAME, "packages = []", "packages = [\"hello\"]");
        job.lockAPackageWhoseBumpBreaksTheBuild("overlays/site");
        job.backdate("curl");
        var bad = host.runOnce();
        assertThat(host.mail()).contains("failed at 'build stock'", "old-hello", "The culprit is hello, from 0 to");
        assertThat(versions()).containsExactly(version(first));

        project.write(Holds.FILE, bad.at("/culprit/hold").asString());
        job.push();
        var second = goodRun();
        assertThat(second.get("pinsMoved").toString()).contains("curl").doesNotContain("hello");
        job.pull();

        promote(version(first), "--waive", "no GPU here");
        promote("--withdraw", version(second));
        assertThat(goodRun().get("notes").toString()).contains("its inputs are those of version " + version(second));
        assertThat(new Site(job.site).current(image(), "weekly")).isEmpty();

        project.write(greeting, "third");
        job.push();
        var third = goodRun();
        assertThat(third.get("notes").toString()).doesNotContain("did not run: it has no stable release");
        assertThat(versions()).containsExactly(version(third), version(second), version(first));
        assertThat(host.run(job.weekly("--status"))).contains(version(third));

        promote(version(third), "--waive", "no GPU here");
        aBoxFollowsByItsTimer(version(first), version(third));
    }

    private void aBoxFollowsByItsTimer(String from, String to) throws IOException {
        var disk = work.resolve("disk");
        var settings = Shared.write(work.resolve("box.toml"), "[update]\nreboot_window = \"00:00-23:59\"\n");
        var release = new Site(job.site).folderOf(image().withVersion(from));
        job.cli
                .run("flash", Publisher.file(release, ReleaseName.DISK), disk, "--yes")
                .succeeded();
        try (var server = new FileServer(job.site);
                var vm = SharedImage.boot(
                        disk, spec -> spec.withDrives(new VmSpec.Drive(disk, VmSpec.Bus.NVME, "disk", 512)))) {
            var owner = new Operator(job.cli, vm);
            vm.awaitHealthy();
            assertThat(vm.shell("cat /etc/gr*e.txt")).isEqualTo("first");
            owner.box("config", settings).succeeded();
            owner.tunnel(Publisher.GUEST_PORT, server);
            // Only the quarter of an hour before the timer's first run is cut short.
            vm.shell("""
        systemctl is-system-running --wait
        mkdir /run/systemd/system/1bit-update.timer.d
        printf '[Timer]\\nOnActiveSec=1\\nRandomizedDelaySec=0\\n' >/run/systemd/system/1bit-update.timer.d/soon.conf
        systemctl daemon-reload; systemctl restart 1bit-update.timer""");
            vm.awaitRestart();
            Operator.awaitGood(owner.vm(), image().withVersion(to));
            assertThat(vm.shell("cat /etc/gr*e.txt")).isEqualTo("third");
        }
    }

    private JsonNode goodRun() throws IOException {
        var report = host.runOnce();
        assertThat(report.get("passed").asBoolean()).as(report.toPrettyString()).isTrue();
        assertThat(host.mail()).isEmpty();
        return report;
    }

    private void promote(String... arguments) throws IOException {
        host.run(Stream.concat(Stream.of("promote", "--settings", job.settings), Stream.of(arguments))
                .toArray());
    }

    private ReleaseName image() {
        return new ReleaseName(job.stack.definition().image().name(), "stock", "");
    }

    private List<String> versions() throws IOException {
        return new Site(job.site)
                .releasesOf(image()).stream().map(ReleaseName::version).toList();
    }

    private static String version(JsonNode report) {
        return report.get("version").asString();
    }

    private static String updateUrl() {
        return "url = \"http://127.0.0.1:%d/\"".formatted(Publisher.GUEST_PORT);
    }
}
