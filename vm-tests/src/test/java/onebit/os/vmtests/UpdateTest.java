package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import onebit.os.base.Sha256;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.crypto.OpenPgp;
import onebit.os.image.Keys;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** One box through a row of releases, good and bad. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class UpdateTest {
    private static final String A = "2026.53";
    private static final String B = "2027.01";
    private static final String C = "2027.01.1";
    private static final String KEY = "the-owners-key-1234";
    private static final String IDENTITY = """
            cat /etc/machine-id; ssh-keygen -y -f /run/1bit/host-key; sfdisk --dump /run/1bit/disk | grep -o 'start=.*size= *[0-9]*'
            stat -c '%n %u:%g %U:%G' /var/lib/1bit-serve /var/lib/1bit/models/*/* /var/lib/systemd/timesync /var/log/journal""";

    @TempDir
    static Path work;

    private static Publisher publisher;
    private static Path releaseA;
    private static Vm vm;
    private static Operator owner;
    private static String identity;

    @BeforeAll
    static void flashFromTheWebAndBoot() throws IOException {
        publisher = new Publisher("updates");
        releaseA = publisher.release(publisher.project(), A);
        var cli = new Cli(work);
        Shared.write(
                work.resolve("box.toml"), "api_key = \"%s\"\nupdate.reboot_window = \"00:00-24:00\"".formatted(KEY));
        var address = publisher.server.address().resolve(releaseA.getFileName().toString());
        Files.write(work.resolve("stranger.pgp"), OpenPgp.publicKeyOf(OpenPgp.newSecretKey("stranger")));
        cli.run("flash", address, "disk", "--key", "stranger.pgp").failed(1, "is not signed by a key in stranger.pgp");
        cli.run(
                        "flash",
                        address,
                        "disk",
                        "--yes",
                        "--config",
                        "box.toml",
                        "--key",
                        publisher.keys.resolve(Keys.TRUSTED))
                .succeeded();

        // A clock that is behind the signatures.
        vm = SharedImage.boot(
                work.resolve("disk"),
                spec -> spec.withDrives(new VmSpec.Drive(work.resolve("disk"), VmSpec.Bus.NVME, "disk", 512))
                        .withBoxsOwnKey(KEY)
                        .withFaultsAllowed()
                        .withDevices(Map.of(), List.of("-rtc", "base=2001-01-01")));
        owner = new Operator(cli, vm);
        vm.awaitHealthy();
        owner.box("model", "add", Files.write(work.resolve("mine.gguf"), TestModels.shouting('z')))
                .succeeded();
        identity = vm.shell(IDENTITY);
        assertRuns(A);
    }

    @AfterAll
    static void stop() throws IOException {
        publisher.close();
        vm.close();
    }

    /** Waits for a boot to settle, checks that nothing was lost, and lets the box reach the publisher again. */
    private static void assertRuns(String version) throws IOException {
        vm.awaitHealthy();
        assertThat(vm.shell(
                                "systemctl is-system-running --wait; systemctl --failed --no-legend; . /etc/os-release; echo $IMAGE_VERSION")
                        .lines())
                .containsExactly("running", version);
        assertThat(vm.shell("ls /efi/EFI/Linux")).contains("1bit-os_" + version + ".efi");
        assertThat(vm.api().ask("w")).isEqualTo("xyZ");
        assertThat(vm.shell(IDENTITY)).isEqualTo(identity);
        owner.tunnel(Publisher.GUEST_PORT, publisher.server);
        publisher.server.requests.clear();
    }

    private static void updateAndRestart() throws IOException {
        owner.box("update", "--reboot").succeeded();
        vm.awaitRestart();
    }

    private static void assertRolledBack(String version, String reason) throws IOException {
        assertThat(owner.box("status").succeeded().out())
                .contains("version %s was rolled back: %s".formatted(version, reason));
        assertThat(owner.box("update").succeeded().out()).contains("not fetched again");
        assertThat(publisher.server.requests).containsExactly("/1bit-os_stock.stable");
    }

    @Test
    @Order(1)
    void theImageTrustsOurKeysAloneAndOnlyOurTimerUpdates() throws IOException {
        assertThat(vm.shell(
                        "sha256sum /usr/lib/systemd/import-pubring* /etc/systemd/import-pubring* 2>/dev/null || true"))
                .isEqualTo(Sha256.of(publisher.keys.resolve(Keys.TRUSTED)) + "  " + Keys.KEYRING_IN_IMAGE);
        assertThat(SharedImage.root().require(Keys.KEYRING_IN_IMAGE).size()).isZero();
        assertThat(vm.shell("systemctl list-unit-files --no-legend '*update*.timer' | awk '{ print $1, $2 }'")
                        .lines())
                .contains("1bit-update.timer enabled")
                .allMatch(line -> line.startsWith("1bit-") || line.endsWith(" masked"));
        assertThat(owner.box("update").succeeded().out()).contains("is the current one");
        owner.box("rollback").failed(2, "no version that has worked");
    }

    @Test
    @Order(2)
    void theTimerTakesAPatchAndWaitsForARequestToEnd() throws IOException {
        var release = publisher.release(
                publisher.withKeys(SharedImage.project("updates-b").overlay("/usr/local/bin/greet.ftl", "#!/bin/sh\n")),
                B);
        // As the menu's "d" key does.
        vm.shell("bootctl set-default 1bit-os_" + A + ".efi");
        // A request that has begun and not ended.
        var busy = vm.shell("exec 3<>/dev/tcp/127.0.0.1/8001; printf GET >&3; /usr/libexec/1bit-os/update-by-timer 2");
        assertThat(busy).contains("Version " + B + " is installed", "Not restarting during a request");
        assertThat(publisher.server.requests)
                .anyMatch(path -> path.endsWith(".root.from-" + A + ".zst"))
                .noneMatch(path -> path.matches(".*\\.(root|verity|efi)"));
        assertThat(Files.size(Publisher.file(release, "root.from-" + A + ".zst")))
                .isLessThan(Files.size(Publisher.file(release, "root")) / 10);
        // As if the box had restarted for it once, and come up with no try counted.
        assertThat(vm.shell("""
                        ls /efi/EFI/Linux/*+* >/var/lib/1bit/update/restarted; cd /usr/libexec/1bit-os
                        ./update-by-timer; ./update-status; rm /var/lib/1bit/update/restarted"""))
                .contains("has not counted a try of version " + B)
                .doesNotContain("Restarting");

        vm.ssh().attempt("systemctl start 1bit-update.service");
        vm.awaitRestart();
        assertRuns(B);
        assertThat(vm.shell("id -un aaa; journalctl --list-boots --quiet | wc -l")
                        .lines())
                .containsExactly("aaa", "2");
    }

    @Test
    @Order(3)
    void whatIsNotOursOrNotNewerLeavesTheBoxUntouched() throws IOException {
        var before = vm.shell("sfdisk --dump /run/1bit/disk; ls /efi/EFI/Linux");
        owner.box("update", releaseA).failed(2, "older than the running " + B);
        for (var other : List.of("other_stock_2028.01", "1bit-os_hrx_2028.01", "1bit-os_stock_2028.01")) {
            var release = Files.createDirectory(work.resolve(other));
            Files.createFile(release.resolve(Checksums.NAME));
            Files.createFile(release.resolve(Checksums.SIGNATURE));
            publisher.tamper(
                    release,
                    () -> ReleaseName.PARTS.forEach(
                            part -> Uncheck.run(() -> Shared.write(Publisher.file(release, part), "signed bytes"))));
        }
        owner.box("update", "other_stock_2028.01").failed(1, "is not version 2028.01 of 1bit-os with the stock engine");
        owner.box("update", "1bit-os_hrx_2028.01").failed(1, "is not version 2028.01 of 1bit-os with the stock engine");
        var release = work.resolve("1bit-os_stock_2028.01");
        Shared.write(Publisher.file(release, "root"), "signed byt");
        owner.box("update", release).failed(1, ".root", "does not match the signed checksums");
        Files.write(
                release.resolve(Checksums.SIGNATURE),
                OpenPgp.sign(Files.readAllBytes(release.resolve(Checksums.NAME)), OpenPgp.newSecretKey("stranger")));
        owner.box("update", release).failed(1, "no good signature");

        var channel = publisher.site.resolve("1bit-os_stock.stable");
        var signed = Files.readString(channel);
        Files.writeString(channel, signed.replace(B, "2028.01"));
        owner.box("update").failed(1, "no good signature");
        Files.writeString(
                channel,
                new Channel("weekly", new ReleaseName("1bit-os", "stock", "2028.01"), "x/", "")
                        .signedBy(new Keys(publisher.keys).releaseKey()));
        owner.box("update").failed(1, "signed for another channel");
        Files.writeString(channel, signed);
        assertThat(vm.shell("sfdisk --dump /run/1bit/disk; ls /efi/EFI/Linux")).isEqualTo(before);
    }

    @Test
    @Order(4)
    void aPushedReleaseFromTheSpareKeyRotatesTheLostOneOut() throws IOException {
        var lost = new Keys(publisher.keys).releaseKey();
        Files.delete(publisher.keys.resolve(Keys.RELEASE));
        publisher
                .project()
                .cli
                .run("keys", "--rotate", publisher.keys.resolve(Keys.SPARE))
                .succeeded();
        var release = publisher.release(publisher.project(), C);
        // A patch that fails must lead to the whole file.
        Shared.write(Publisher.file(release, "root.from-" + B + ".zst"), "damaged");
        owner.box("update", release, "--reboot").succeeded();
        vm.awaitRestart();
        assertRuns(C);
        assertThat(Publisher.file(release, "notes.md")).content().contains("## Since " + B, "| awkward | 1 |  |");
        var old = work.resolve("1bit-os_stock_2028.01");
        Files.write(
                old.resolve(Checksums.SIGNATURE), OpenPgp.sign(Files.readAllBytes(old.resolve(Checksums.NAME)), lost));
        owner.box("update", old).failed(1, "no good signature");
    }

    @Test
    @Order(5)
    void goingBackOnRequestSticks() throws IOException {
        vm.shell("bootctl set-default @current");
        assertThat(owner.box("rollback").succeeded().out()).contains(B);
        vm.awaitRestart();
        assertRuns(B);
        assertRolledBack(C, "on request");
    }

    @Test
    @Order(6)
    void aVersionThatAnswersWronglyRollsBack() throws IOException {
        var project = publisher.withKeys(new TestProject("updates-wrong"));
        Files.write(
                Files.createDirectories(project.folder.resolve("site/usr/share/1bit-os"))
                        .resolve("probe.gguf"),
                TestModels.shouting('y'));
        publisher.release(project, "2027.02");
        updateAndRestart();
        vm.awaitRestart();
        assertRuns(B);
        assertRolledBack("2027.02", "its engine answered the probe wrongly");
    }

    @Test
    @Order(7)
    @Tag("long")
    void aVersionWhoseRootIsCorruptRollsBack() throws IOException {
        var running = owner.status().get("version").asString();
        var release = publisher.release(publisher.project(), "2027.03");
        publisher.tamper(
                release,
                () -> Shared.withRegion(Publisher.file(release, "root"), root -> {
                    root.write(2000, new byte[] {1});
                    return root;
                }));
        updateAndRestart();
        vm.awaitRestart();
        vm.awaitRestart();
        assertRuns(running);
        assertRolledBack("2027.03", "it crashed or hung");
    }
}
