package onebit.os.vmtests;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import onebit.os.base.Malformed;
import onebit.os.image.DiskImage;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOSupplier;
import org.junit.jupiter.api.Test;

/** Updates that end with no verdict: by a power cut, or in a hang. */
@LongTest
class InterruptedUpdateTest {
    private Publisher publisher;
    private Vm vm;
    private Operator owner;

    private void assertRuns(String version) throws IOException {
        vm.awaitHealthy();
        assertThat(vm.shell(
                                "systemctl is-system-running --wait; . /etc/os-release; ls /efi/EFI/Linux/*_$IMAGE_VERSION.efi")
                        .lines())
                .containsExactly("running", "/efi/EFI/Linux/1bit-os_" + version + ".efi");
        assertThat(vm.api().ask("w")).isEqualTo("xyz");
        // A job that the box has taken up again ends first, since it cannot reach its channel without the tunnel.
        Operator.until(
                "the jobs' end",
                () -> vm.shell("ls /var/lib/1bit/jobs/running 2>/dev/null || true")
                        .isEmpty());
        owner.tunnel(Publisher.GUEST_PORT, publisher.server);
    }

    private void cutThePower(String moment, IOSupplier<Boolean> hasCome) throws IOException {
        var update = owner.cli()
                .builder(owner.command("update"))
                .redirectErrorStream(true)
                .start();
        Operator.until(moment, () -> {
            if (!update.isAlive() && !hasCome.get()) {
                throw new IOException("the update ended before %s: %s"
                        .formatted(moment, IOUtils.toString(update.getInputStream(), UTF_8)));
            }
            return hasCome.get();
        });
        vm.powerOn();
        update.destroy();
    }

    @Test
    void powerCutsOnlyDelayAnUpdateAndAHangRollsBack() throws IOException {
        publisher = new Publisher("interrupted");
        vm = SharedImage.boot(publisher.project().build("--version", "1"), VmSpec::withFaultsAllowed);
        try (var _ = publisher;
                var _ = vm) {
            owner = new Operator(new Cli(publisher.site), vm);
            publisher.release(publisher.project(), "2");
            assertRuns("1");
            vm.shell("echo never >/var/lib/1bit/settings/reboot-window; sync");
            // What a power cut in the middle of the UKI's rename leaves.
            vm.shell(": >/efi/EFI/Linux/1bit-os_2+2-0.efi; sync");
            long slotB = DiskImage.readTable(vm.disk()).partitions().get(4).offset();

            cutThePower(
                    "the download", () -> publisher.server.requests.stream().anyMatch(path -> path.endsWith(".root")));
            assertRuns("1");
            cutThePower(
                    "the write",
                    () -> Shared.withRegion(
                            vm.disk(), disk -> disk.read(slotB + 1024, 4).getInt() != 0));
            assertThat(hasUki()).isFalse();
            assertRuns("1");
            cutThePower("the UKI's landing", this::hasUki);
            assertRuns("2");

            publisher.release(
                    publisher.project().imageKeys("cmdline = [\"init=/usr/bin/cat\", \"1bit.trial-seconds=2\"]"), "3");
            var hanging = owner.start("update", "--reboot");
            owner.awaitRestart(hanging);
            vm.awaitRestart();
            vm.awaitRestart();
            hanging.await().failed(1, "version 3 was rolled back: it crashed or hung");
            assertRuns("2");
            assertThat(owner.status().get("problems"))
                    .singleElement()
                    .asString()
                    .contains("version 3 was rolled back: it crashed or hung");

            assertThat(owner.box("update").succeeded().out()).contains("not fetched again");
            publisher.release(publisher.project(), "4");
            var good = owner.start("update", "--reboot");
            owner.awaitRestart(good);
            good.await().succeeded();
            assertRuns("4");
        }
    }

    private boolean hasUki() throws IOException {
        try {
            return Disks.esp(vm.disk())
                    .find("/EFI/Linux/1bit-os_2+2-0.efi")
                    .filter(uki -> uki.size() > 0)
                    .isPresent();
        } catch (Malformed _) {
            // The guest is in the middle of writing.
            return false;
        }
    }
}
