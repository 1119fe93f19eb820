package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import onebit.os.base.HostCommand;
import onebit.os.base.Io;
import onebit.os.base.Lazy;
import onebit.os.base.Places;
import onebit.os.base.Text;
import onebit.os.debian.Tools;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestJob;
import org.testcontainers.containers.BindMode;
import tools.jackson.databind.JsonNode;

/** An operator's machine: the installed .deb, a real cron daemon, and a mailbox for what the job prints. */
final class CronHost implements AutoCloseable {
    private static final Lazy<Path> PACKAGES = new Lazy<>(CronHost::makePackages);

    private final TestJob job;
    private final ImageContainer container;

    /** The JDK and Maven are where only the operator's own shell finds them. */
    CronHost(TestJob job, Path work) throws IOException {
        this.job = job;
        var maven = HostCommand.find("mvn")
                .orElseThrow()
                .toRealPath()
                .resolve("../..")
                .normalize();
        // Debian's Maven is links into the rest of the system.
        Cli.finish(new ProcessBuilder("cp", "-rL", maven.toString(), work + "/maven"), "")
                .succeeded();
        container = ImageContainer.asHost()
                .sharing(work)
                .sharing(Places.cache())
                .withFileSystemBind(PACKAGES.get().toString(), "/packages", BindMode.READ_ONLY)
                .withFileSystemBind(System.getProperty("java.home"), "/srv/jdk", BindMode.READ_ONLY)
                .withFileSystemBind(System.getProperty("user.home") + "/.m2", "/root/.m2", BindMode.READ_WRITE)
                .withFileSystemBind(
                        Shared.PACKAGES.toolbox(Tools.CHECKS).root().toString(), "/tools", BindMode.READ_ONLY)
                .withFileSystemBind(
                        Shared.PACKAGES.toolbox(Tools.VM).root() + "/usr/bin/ssh", "/usr/bin/ssh", BindMode.READ_ONLY)
                .withEnv(Map.of(
                        "JAVA_HOME",
                        "/srv/jdk",
                        "PATH",
                        "/usr/sbin:/usr/bin:" + work + "/maven/bin",
                        "ONEBIT_OS_CACHE",
                        Places.cache().toString(),
                        "ONEBIT_OS_KEYS",
                        job.keys.toString()));
        container.start();
        container.shell("""
        dpkg --install /packages/*.deb
        cp /tools/usr/sbin/cron /usr/sbin/; cp /tools/usr/bin/crontab /usr/bin/
        mkdir -p /var/spool/cron/crontabs
        printf '%s required pam_permit.so\\n' auth account session >/etc/pam.d/cron
        printf '#!/bin/sh\\ncat >>/mail\\n' >/usr/sbin/sendmail; chmod +x /usr/sbin/sendmail
        echo '1 1 1 1 * true # the owner wrote this' | crontab -
        cron""");
    }

    /** Runs the installed program, which must succeed. */
    String run(Object... arguments) throws IOException {
        return container.shell("1bit-os "
                + Text.shellWords(Stream.of(arguments).map(Object::toString).toList()));
    }

    List<String> crontab() throws IOException {
        return container.shell("crontab -l").lines().toList();
    }

    /** Lets cron start the installed line once, at the next full minute, and returns the run's report. */
    JsonNode runOnce() throws IOException {
        var reports = job.state.resolve("reports");
        int started = Io.list(reports).size();
        int ended = job.reports().size();
        // cron notices a change by the file's time, in whole seconds.
        container.shell(
                ": >/mail; crontab -l >/installed; sleep 1; sed 's/^17 3 \\* \\* 0/* * * * */' /installed | crontab -");
        Operator.until("cron starts the job", () -> Io.list(reports).size() > started);
        container.shell("sleep 1; crontab /installed");
        // cron has a child for as long as the job runs and its mail is being sent.
        container.shell("while grep -qsx \"PPid:.$(cat /run/crond.pid)\" /proc/[0-9]*/status; do sleep 1; done");
        assertThat(job.reports()).as(mail()).hasSize(ended + 1);
        return job.reports().getLast();
    }

    /** What cron sent for the last run. */
    String mail() throws IOException {
        return container.shell("cat /mail");
    }

    @Override
    public void close() {
        container.close();
    }

    private static Path makePackages() throws IOException {
        var folder = TestProject.WORK.resolve("packages");
        Cli.finish(new ProcessBuilder(Places.home() + "/make-packages", folder.toString()), "")
                .succeeded();
        return folder;
    }
}
