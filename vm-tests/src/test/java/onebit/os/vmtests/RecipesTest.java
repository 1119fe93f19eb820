package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.crypto.Certificates;
import onebit.os.debian.Tools;
import onebit.os.format.Tar;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import onebit.os.vm.SmokeTest;
import onebit.os.vm.TestReport;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds one image from the files in docs/recipes.md, and tries each recipe on it. */
@LongTest
class RecipesTest {
    private static final Pattern FILE = Pattern.compile("(?ms)^`([\\w./-]+)`:\n\n```\\w*\n(.*?)^```$");
    private static final Pattern PACKAGE = Pattern.compile("(?m)^packages = \\[\"(.*)\"]$");
    private static final Certificates.Pair LAB = Uncheck.get(() -> Certificates.selfSigned("lab.test"));

    /** A network that is neither private nor on the box's own link, behind a router at 198.51.100.1. */
    private static final String FAR_NETWORK = """
            ip netns add far; ip link add far0 type veth peer name far1 netns far
            ip address add 198.51.100.1/24 dev far0; ip link set far0 up
            ip -n far address add 198.51.100.2/24 dev far1; ip -n far address add 198.51.100.7/24 dev far1
            ip -n far link set far1 up; ip -n far link set lo up""";

    @TempDir
    static Path work;

    private static Publisher publisher;
    private static TestProject project;
    private static Vm vm;

    @BeforeAll
    static void buildAndBoot() throws IOException {
        var page = Files.readString(Places.home().resolve("docs/recipes.md"));
        publisher = new Publisher("recipes");
        project = publisher.project().tables("[update]\nurl = \"http://198.51.100.2/\"");
        for (var file : FILE.matcher(page).results().toList()) {
            project.overlay("/" + file.group(1), file.group(2));
        }
        PACKAGE.matcher(page).results().forEach(line -> project.packages(line.group(1)));
        Cli.finish(new ProcessBuilder("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", work + "/id"), "")
                .succeeded();
        var key = Files.readString(work.resolve("id.pub"));
        project.overlay("/usr/local/share/ca-certificates/lab.crt", LAB.certificate())
                .overlay("/home/admin/.ssh/authorized_keys", key)
                .overlay("/root/.ssh/authorized_keys", key)
                .overlay("/var/lib/site/greeting", "seeded once\n")
                .overlay("/etc/1bit/checks.d/gpu", "#!/bin/sh\n# 1bit-needs: hardware\nexit 1\n")
                .overlay("/etc/1bit/checks.d/wrong", "#!/bin/sh\necho 'no <table>' >&2; exit 3\n")
                .packages("acpi-call-dkms");
        writeContainerImage(project.folder.resolve("site/usr/share/containers/web.tar"));
        vm = SharedImage.boot(project.build("--version", "1"), VmSpec::withFaultsAllowed);
        awaitBoot();
    }

    @AfterAll
    static void stop() throws IOException {
        publisher.close();
        vm.close();
    }

    private static void awaitBoot() throws IOException {
        vm.awaitHealthy();
        assertThat(vm.shell("systemctl is-system-running --wait; systemctl --failed --no-legend"))
                .isEqualTo("running");
        vm.shell(FAR_NETWORK);
    }

    /** BusyBox as a web server, in the form of `podman save`. */
    private static void writeContainerImage(Path file) throws IOException {
        var busybox = Shared.PACKAGES.toolbox(Tools.BUILD).root().resolve("usr/bin/busybox");
        var layer = work.resolve("layer.tar");
        write(Tree.builder().program("/busybox", Content.of(busybox)).file("/www/index.html", "contained\n"), layer);
        var config = """
                {"architecture":"amd64","os":"linux","config":{"Cmd":["/busybox","sh","-c",
                 "trap 'exit 0' TERM; /busybox httpd -f -h /www & wait"]},
                 "rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}""".formatted(Sha256.of(layer));
        Files.createDirectories(file.getParent());
        write(
                Tree.builder()
                        .file("/layer.tar", Content.of(layer))
                        .file("/config.json", config)
                        .file(
                                "/manifest.json",
                                "[{\"Config\":\"config.json\",\"RepoTags\":[\"localhost/web:1\"],\"Layers\":[\"layer.tar\"]}]"),
                file);
    }

    private static void write(Tree.Builder files, Path tar) throws IOException {
        try (var out = Io.buffered(tar)) {
            Tar.write(new Tar.Archive(files.build(), Map.of()), Shared.DATE, out);
        }
    }

    private static Cli.Result ssh(String user, Path key, String command) throws IOException {
        var config = Shared.write(
                work.resolve("ssh_config"),
                Files.readString(vm.ssh().config()).replaceFirst("IdentityFile .*", "IdentityFile " + key));
        return Cli.finish(new ProcessBuilder("ssh", "-F", config.toString(), "-l", user, "vm", command), "");
    }

    /** The ports that answer a source on the far network. */
    private static String openTo(String source) throws IOException {
        return vm.shell("""
                for port in 22 8000 8080 9100; do
                    ! ip netns exec far nc -z -w 3 -s %s 198.51.100.1 $port 2>/dev/null || printf '%%s ' $port
                done""".formatted(source));
    }

    @Test
    void theCaIsTrustedAndAServerOnAFarNetworkCanReply() throws IOException {
        var script = """
                cd /tmp; cat >lab.pem <<'PEM'
                %s
                PEM
                ip netns exec far setsid -f openssl s_server -quiet -www -accept 443 -cert lab.pem >/dev/null 2>&1
                curl -s -S --retry 20 --retry-connrefused --retry-delay 1 -o /dev/null -w '%%{http_code}' \\
                    --resolve lab.test:443:198.51.100.2 https://lab.test/ 2>/dev/null""".formatted(LAB.key() + LAB.certificate());
        assertThat(vm.shell(script)).isEqualTo("200");
    }

    @Test
    void theAdminAndRootLogInWithTheOverlaysKeyAndRootsOtherKeysAreForRootAlone() throws IOException {
        assertThat(ssh("admin", work.resolve("id"), "echo $(id -u) $(sudo id -u) $(stat -c %U .profile)")
                        .succeeded()
                        .out())
                .isEqualTo("1000 0 admin\n");
        assertThat(ssh("root", work.resolve("id"), "id -u").succeeded().out()).isEqualTo("0\n");
        assertThat(Cli.finish(
                                new ProcessBuilder(
                                        "ssh", "-F", vm.ssh().config().toString(), "-l", "admin", "vm", "id"),
                                "")
                        .err())
                .contains("Permission denied");
    }

    @Test
    void nodeExporterAndTheContainerAnswerOnlyNearbyOrAllowedSources() throws IOException {
        assertThat(vm.shell("curl -s 10.0.2.15:9100/metrics | grep ^node_boot_time; curl -s 10.0.2.15:8080"))
                .contains("node_boot_time_seconds", "contained");
        assertThat(openTo("198.51.100.2")).isEmpty();
        assertThat(openTo("198.51.100.7")).isEqualTo("9100");
        // The same path, from a private address.
        vm.shell("ip -n far address add 192.168.77.2/32 dev far1; ip route add 192.168.77.2 dev far0");
        assertThat(openTo("192.168.77.2")).isEqualTo("22 8000 8080 9100");
    }

    @Test
    void aDkmsModuleLoadsAndItsCompilerIsNotInTheImage() throws IOException {
        assertThat(vm.shell("modprobe acpi_call && ls /proc/acpi/call; ls /usr/src; command -v gcc make dkms; true"))
                .isEqualTo("/proc/acpi/call");
    }

    @Test
    void testRunsTheImagesOwnChecksAndStateOutlivesARestart() throws IOException {
        ssh("admin", work.resolve("id"), "echo kept >note").succeeded();
        var identity = "wg show wg0 public-key; ip -o address show wg0 | grep -o 'fd00[^ ]*'";
        var before = vm.shell("rm /var/lib/site/greeting; " + identity);
        int boots = Integer.parseInt(vm.shell("wc -l </var/lib/count-boots/boots"));

        vm.shell("systemd-run --unit=looping -p Restart=always -p RestartSec=3 true");
        var owner = new Operator(new Cli(work), vm);
        Operator.until(
                "the loop in the status", () -> owner.box("status").out().contains("looping.service has restarted"));

        // Its last check powers the VM off.
        var report = new SmokeTest(vm).run(_ -> {});
        vm.powerOn();
        awaitBoot();
        assertThat(report.cases())
                .filteredOn(one -> one.outcome() != TestReport.Outcome.PASSED)
                .extracting(one -> one.name() + " " + one.outcome())
                .as(Json.pretty(report))
                .containsExactly("checks.d/gpu NOT_RUN", "checks.d/wrong FAILED", "no unit keeps restarting FAILED");
        assertThat(report.junitXml()).contains("<system-out>active", "no &lt;table&gt;");
        assertThat(before.lines()).hasSize(2);
        assertThat(vm.shell(identity)).isEqualTo(before);
        assertThat(vm.shell("cat /home/admin/note; ls /var/lib/site; wc -l </var/lib/count-boots/boots"))
                .isEqualTo("kept\n" + (boots + 1));
    }

    @Test
    void anUpdateComesFromTheFarNetworkAndACheckThatItBreaksRollsItBack() throws IOException {
        var owner = new Operator(new Cli(work), vm);
        publisher.release(project.overlay("/usr/local/bin/count-boots", "#!/bin/sh\nexit 1\n"), "2");
        owner.tunnel(Publisher.GUEST_PORT, publisher.server);
        // A Unix socket leads from the far network to the tunnel. As in a unit, SIGPIPE must not end a relay.
        vm.shell("""
                trap '' PIPE
                relay() { setsid -f $3 systemd-socket-activate -l $1 /usr/lib/systemd/systemd-socket-proxyd $2 >/dev/null 2>&1; }
                relay /run/far.sock 127.0.0.1:%d; relay 198.51.100.2:80 /run/far.sock 'ip netns exec far'
                until nc -z 198.51.100.2 80; do sleep 1; done""".formatted(Publisher.GUEST_PORT));

        var update = owner.start("update", "--reboot");
        owner.awaitRestart(update);
        vm.awaitRestart();
        update.await().failed(1, "version 2 was rolled back: its check count-boots failed");
        awaitBoot();
    }
}
