package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.UpdateAddress;
import onebit.os.crypto.Checksums;
import onebit.os.crypto.OpenPgp;
import onebit.os.keys.SigningKeys;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.testing.TestModels;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One box through a row of releases, good and bad, with the real sysupdate, boot loader and firmware. */
@LongTest
class UpdateTest {
    private static final String A = "2026.53";
    private static final String WRONG = "2027.01";
    private static final String B = "2027.01.1";
    private static final String KEY = "the-owners-key-1234";
    private static final String IDENTITY = """
            cat /etc/machine-id; ssh-keygen -y -f /run/1bit/host-key; sfdisk --dump /run/1bit/disk | grep -o 'start=.*size= *[0-9]*'
            stat -c '%n %u:%g %U:%G' /var/lib/1bit/models/*/{*.gguf,options,setup} /var/lib/systemd/timesync /var/log/journal""";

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
                work.resolve("box.toml"),
                "api_key = \"%s\"\nmodels = [\"mine.gguf\"]\nupdate.reboot_window = \"never\"".formatted(KEY));
        var address = publisher.server.address().resolve(releaseA.getFileName().toString());
        Files.write(work.resolve("stranger.pgp"), OpenPgp.publicKeyOf(OpenPgp.newSecretKey("stranger")));
        cli.run("flash", address, "disk", "--key", "stranger.pgp").failed(1, "is not signed by a key in stranger.pgp");
        Files.write(work.resolve("mine.gguf"), TestModels.shouting('z'));
        cli.run(
                        "flash",
                        address,
                        "disk",
                        "--yes",
                        "--config",
                        "box.toml",
                        "--key",
                        publisher.keys.resolve(SigningKeys.TRUSTED))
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
        identity = vm.shell(IDENTITY);
        assertRuns(A);
    }

    @AfterAll
    static void stop() throws IOException {
        publisher.close();
        if (vm != null) {
            Shared.write(
                    TestProject.WORK.resolve("updates-journal.log"),
                    vm.ssh().attempt("journalctl --output=short-monotonic").output());
            vm.close();
        }
    }

    /** Waits for a boot to settle, checks that nothing was lost, and lets the box reach the publisher again. */
    private static void assertRuns(String version) throws IOException {
        vm.awaitHealthy();
        assertThat(vm.shell(
                                "systemctl is-system-running --wait; systemctl --failed --no-legend; . /etc/os-release; ls /efi/EFI/Linux/*_$IMAGE_VERSION.efi")
                        .lines())
                .containsExactly("running", "/efi/EFI/Linux/1bit-os_" + version + ".efi");
        assertThat(vm.api().ask("w")).isEqualTo("xyZ");
        assertThat(vm.shell(IDENTITY)).isEqualTo(identity);
        owner.tunnel(Publisher.GUEST_PORT, publisher.server);
        publisher.server.requests.clear();
    }

    @Test
    @Timeout(value = 90, unit = TimeUnit.MINUTES)
    void eachReleaseInTurnLeavesTheBoxServing() throws IOException {
        theImageTrustsOurKeysAloneAndOnlyOurTimerUpdates();
        aPushedVersionThatAnswersWronglyRollsBackAndTheCommandSaysWhy();
        aVersionFromTheChannelIsWholeWhenThePowerGoesAndPassesItsTrial();
        theServersLoginIsForRootAlone();
        theTimerTakesAReleaseFromTheSpareKeyAndRestartsInTheWindow();
        aVersionWhoseRootIsCorruptRollsBack();
    }

    private void theImageTrustsOurKeysAloneAndOnlyOurTimerUpdates() throws IOException {
        assertThat(vm.shell(
                        "sha256sum /usr/lib/systemd/import-pubring* /etc/systemd/import-pubring* 2>/dev/null || true"))
                .isEqualTo(
                        Sha256.of(publisher.keys.resolve(SigningKeys.TRUSTED)) + "  " + SigningKeys.KEYRING_IN_IMAGE);
        assertThat(vm.shell("systemctl list-unit-files --no-legend '*update*.timer' | awk '{ print $1, $2 }'")
                        .lines())
                .contains("1bit-update.timer enabled")
                .allMatch(line -> line.startsWith("1bit-") || line.endsWith(" masked"));
    }

    private void aPushedVersionThatAnswersWronglyRollsBackAndTheCommandSaysWhy() throws IOException {
        var release = publisher.releaseOffChannel(publisher.answeringWrongly(), WRONG);

        var update = owner.start("update", release, "--reboot");
        owner.awaitRestart(update);
        vm.awaitRestart();

        assertThat(update.await()
                        .failed(1, "version %s was rolled back: its engine answered the probe wrongly".formatted(WRONG))
                        .err())
                .doesNotContain("whole file is needed");
        assertRuns(A);
    }

    private void aVersionFromTheChannelIsWholeWhenThePowerGoesAndPassesItsTrial() throws IOException {
        var release = publisher.release(
                publisher.withKeys(SharedImage.project("updates-b").overlay("/usr/local/bin/greet.ftl", "#!/bin/sh\n")),
                B);
        // As the menu's "d" key does.
        vm.shell("bootctl set-default 1bit-os_" + A + ".efi");
        var errors = work.resolve("errors");
        var command = owner.cli().builder(owner.command("update", "--reboot")).redirectError(errors.toFile());
        var update = Task.start(() -> Cli.finish(command, ""));
        Operator.until(
                "the restart",
                () -> update.finishesWithin(Duration.ZERO)
                        || (Files.exists(errors) && Files.readString(errors).contains("vm: waiting for it")));
        vm.powerOn();

        assertThat(update.await().out())
                .as(Files.readString(errors))
                .isEqualTo("Version " + B + " has passed its trial.\n");
        assertThat(update.await().status()).isZero();
        assertThat(errors).content().contains("vm: fetching", "vm: patching the root", "vm: Writing version " + B);
        assertThat(publisher.server.requests)
                .anyMatch(path -> path.endsWith(".root.from-" + A + ".zst"))
                .noneMatch(path -> path.matches(".*\\.(root|verity|efi)"));
        assertThat(Files.size(Publisher.file(release, "root.from-" + A + ".zst")))
                .isLessThan(Files.size(Publisher.file(release, "root")) / 10);
        assertRuns(B);
        assertThat(vm.shell("id -un aaa")).isEqualTo("aaa");
    }

    private void theServersLoginIsForRootAlone() throws IOException {
        assertThat(publisher.server.authorizations).isNotEmpty().containsOnly(Publisher.AUTHORIZATION);
        assertThat(vm.shell("""
                        journalctl | grep -c -F %1$s
                        grep -r -l -F %1$s /usr/lib/1bit-os /usr/share/1bit-os /etc /run/1bit* /var/lib/1bit 2>/dev/null | xargs stat -c '%%a %%U %%n'""".formatted(Publisher.PASSWORD)).lines())
                .containsExactly("0", "600 root " + UpdateAddress.LOGIN_PATH);
        for (var ending : List.of(ReleaseName.MANIFEST, ReleaseName.NOTES, "cdx.json")) {
            assertThat(Publisher.file(releaseA, ending)).content().doesNotContain(Publisher.PASSWORD);
        }
    }

    private void theTimerTakesAReleaseFromTheSpareKeyAndRestartsInTheWindow() throws IOException {
        var lost = new SigningKeys(publisher.keys).releaseKey();
        Files.delete(publisher.keys.resolve(SigningKeys.RELEASE));
        publisher
                .project()
                .cli
                .run("keys", "--rotate", publisher.keys.resolve(SigningKeys.SPARE))
                .succeeded();
        var release = publisher.release(publisher.project(), "2027.02");
        // A patch that fails must lead to the whole file.
        Shared.write(Publisher.file(release, "root.from-" + B + ".zst"), "damaged");

        vm.shell("systemctl start 1bit-update.service");
        assertThat(owner.status().path("pending").asString()).isEqualTo("2027.02");
        vm.shell("echo 00:00-24:00 >/var/lib/1bit/settings/reboot-window");
        vm.awaitRestart();

        assertRuns("2027.02");
        vm.shell("echo never >/var/lib/1bit/settings/reboot-window");
        assertThat(Publisher.file(release, "notes.md")).content().contains("## Since " + B, "| awkward | `1` | - |");
        owner.box("update", release).succeeded();
        Files.write(
                release.resolve(Checksums.SIGNATURE),
                OpenPgp.sign(Files.readAllBytes(release.resolve(Checksums.NAME)), lost));
        owner.box("update", release).failed(1, "no valid signature");
    }

    private void aVersionWhoseRootIsCorruptRollsBack() throws IOException {
        var running = owner.status().get("version").asString();
        var release = publisher.release(publisher.project(), "2027.03");
        publisher.tamper(
                release,
                () -> Shared.withRegion(Publisher.file(release, "root"), root -> {
                    root.write(2000, new byte[] {1});
                    return root;
                }));
        var update = owner.start("update", "--reboot");
        owner.awaitRestart(update);
        vm.awaitRestart();
        vm.awaitRestart();

        update.await().failed(1, "version 2027.03 was rolled back");
        assertRuns(running);
        assertThat(owner.box("update").succeeded().out()).contains("not fetched again");
    }
}
