package onebit.os.agent.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.PartitionTables;
import onebit.os.agent.settings.SetupImport;
import onebit.os.agent.testing.FakeDisks;
import onebit.os.agent.testing.FakePartitionTables;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.Power;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestSettings;
import onebit.os.api.InstallRequest;
import onebit.os.api.JobRequest;
import onebit.os.api.KeyRequest;
import onebit.os.api.ModelRequest;
import onebit.os.api.StatusRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Task;
import onebit.os.base.TryLater;
import onebit.os.status.StatusFields;
import org.apache.commons.io.function.IOConsumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A stick, which the box runs from, and a disk beside it. */
@Tag("slow")
class InstallerTest {
    private static final String STICK = FakePartitionTables.BOOT_DISK;
    private static final String DISK = "/dev/nvme1n1";
    private static final InstallRequest.Install ERASE = new InstallRequest.Install(DISK, Optional.of("SN1"));
    private static final InstallRequest.Install RESCUE = new InstallRequest.Install("nvme1n1", Optional.empty());
    private static final String ROOT = "r".repeat(8192);
    private static final String VERITY = "v".repeat(8192);
    private static final String STICKS_SSH_KEY = TestSettings.sshKey("stick") + "\n";

    private static final Map<String, String> STICKS_OWN = Map.of(
            "lib/1bit/settings/hostname", "stick\n",
            "lib/1bit/settings/ssh-keys", STICKS_SSH_KEY,
            "lib/1bit/models/mine/mine.gguf", "weights",
            "lib/other-program/state", "its state");

    private static TestBox stick(TestBox box) throws IOException {
        for (var file : STICKS_OWN.entrySet()) {
            box.write("/var/" + file.getKey(), file.getValue());
        }
        Files.createSymbolicLink(box.path("/var/lib/1bit/model"), Path.of("models/mine"));
        box.write("/var/lib/1bit/settings/api-key", "made-by-the-box\n");
        box.write("/var/lib/1bit/settings/api-key-is-ours", "");
        box.write("/var/lib/1bit/host-key", "host key");
        box.write("/efi/1bit/machine-id", "machine id");
        box.write("/efi/loader/loader.conf", "timeout 0");
        box.write("/dev/dm-0", ROOT);
        box.write(STICK + "p2", VERITY + "what an earlier version left");
        box.disks.drives.put(STICK, drive("STICK"));
        box.disks.drives.put(DISK, drive("SN1"));
        return box.boot();
    }

    private static FakeDisks.Drive drive(String serial) {
        return new FakeDisks.Drive(serial, 100L << 30, List.of());
    }

    /** The disk of a box that has run version 0. */
    private static void giveTheDiskABox(TestBox box) throws IOException {
        box.disks.layOut(DISK);
        box.partitionTables.layOut(DISK, "0");
        box.partitionTables.nameSlot(DISK, PartitionTables.Slot.B, "0.1");
        box.write(DISK + "p3", "old");
        box.write("/disks" + DISK + "p1/EFI/Linux/1bit-os_0.efi", "UKI 0");
        box.write("/disks" + DISK + "p6/lib/1bit/settings/ssh-keys", "the lost key\n");
        box.write("/disks" + DISK + "p6/lib/1bit/models/own/own.gguf", "its own");
    }

    /** Each file's text, and each link's target. */
    private static Map<String, String> files(Path folder) throws IOException {
        var files = new TreeMap<String, String>();
        try (var all = Files.walk(folder)) {
            for (var path : all.toList()) {
                if (Files.isSymbolicLink(path)) {
                    files.put(folder.relativize(path).toString(), "-> " + Files.readSymbolicLink(path));
                } else if (Files.isRegularFile(path)) {
                    files.put(folder.relativize(path).toString(), Files.readString(path));
                }
            }
        }
        return files;
    }

    private static Map<String, String> esp(TestBox box) throws IOException {
        return files(box.disks.folder(DISK, 1));
    }

    private static Map<String, String> data(TestBox box) throws IOException {
        return files(box.disks.folder(DISK, 6));
    }

    private static void assertHasTheSystem(TestBox box) throws IOException {
        assertThat(box.partitionTables.labels.get(DISK))
                .containsExactly("esp", "verity_1", "root_1", "_empty", "_empty", "data");
        assertThat(box.path(DISK + "p2")).hasContent(VERITY);
        assertThat(box.path(DISK + "p3")).hasContent(ROOT);
        assertThat(esp(box))
                .containsEntry("EFI/Linux/1bit-os_1.efi", "UKI 1")
                .doesNotContainKey("EFI/Linux/1bit-os_0.efi");
        assertThat(data(box)).containsEntry("lib/1bit/models/mine/mine.gguf", "weights");
    }

    private static void assertJobsHaveEnded(TestBox box) {
        assertThat(box.call(new StatusRequest.Get()).jobs()).isEmpty();
        assertThat(Files.isSymbolicLink(box.path("/run/1bit/install/data"))).isFalse();
    }

    @Test
    void aNewDiskBecomesThisBoxAndGetsNoUnfinishedWork() throws IOException {
        try (var box = stick(new TestBox())) {
            for (var name : List.of(
                    "lib/1bit/downloads/half/headers",
                    "lib/1bit/update/staging/root",
                    "lib/1bit/settings/.hostname.new",
                    "lib/systemd/random-seed",
                    "log/journal/system.journal")) {
                box.write("/var/" + name, "stays");
            }
            assertThat(box.call(ERASE).text()).startsWith("Installed on " + DISK);

            assertHasTheSystem(box);
            assertThat(box.disks.withLoader).containsExactly(box.disks.folder(DISK, 1));
            var expected = new TreeMap<>(STICKS_OWN);
            expected.putAll(Map.of(
                    "lib/1bit/model", "-> models/mine",
                    "lib/1bit/host-key", "host key",
                    "lib/1bit/settings/api-key", "made-by-the-box\n",
                    "lib/1bit/settings/api-key-is-ours", ""));
            assertThat(data(box)).isEqualTo(expected);
            assertThat(esp(box)).containsEntry("1bit/machine-id", "machine id").containsKey("loader/loader.conf");
            assertThat(Files.getPosixFilePermissions(box.disks.folder(DISK, 6).resolve("lib/1bit/settings")))
                    .isEqualTo(PosixFilePermissions.fromString("rwx------"));
        }
    }

    @ParameterizedTest
    @CsvSource({"made, false", "rotated, false", "chosen, true"})
    void twoBoxesFromOneStickShareOnlyAKeyThatTheirOwnerChose(String how, boolean shared) throws IOException {
        try (var box = stick(new TestBox())) {
            if (!how.equals("made")) {
                box.call(new KeyRequest.Rotate());
            }
            if (how.equals("chosen")) {
                new TestSettings(box).apply("api_key = 'the-owners-key'");
            }
            var key = Files.readString(box.path("/var/lib/1bit/settings/api-key"));
            box.call(ERASE);
            assertThat(data(box)).containsEntry("lib/1bit/settings/api-key", key);
            assertThat(data(box).containsKey("lib/1bit/settings/api-key-is-ours"))
                    .isEqualTo(how.equals("made"));

            box.call(ERASE);
            assertThat(data(box).containsValue(key)).isEqualTo(shared);
            assertThat(data(box)).doesNotContainKey("lib/1bit/host-key");
            assertThat(esp(box)).doesNotContainKey("1bit/machine-id");
        }
    }

    @Test
    void namedKeysMoveAndARevokedDefaultKeyStaysRevoked() throws IOException {
        try (var box = stick(new TestBox())) {
            box.call(new KeyRequest.Add("ann", true));
            box.call(new KeyRequest.Revoke("default"));
            box.write("/var/lib/1bit-gateway/usage/2027-01-04", "ann mine 1 0 5 5\n");
            var file = DurableFiles.list(box.path("/var/lib/1bit/keys")).getFirst();
            assertThat(box.call(ERASE).text()).contains("named keys have moved");
            assertThat(data(box))
                    .containsEntry("lib/1bit/keys/" + file.getFileName(), "ann admin 2027-01-04\n")
                    .containsEntry("lib/1bit/settings/api-key", "")
                    .doesNotContainKey("lib/1bit-gateway/usage/2027-01-04");
            assertThat(box.boot().call(new KeyRequest.ListKeys())).isEmpty();
        }
    }

    @Test
    void aRescuedDiskGainsOnlyModelsAndSshKeys() throws IOException {
        try (var box = stick(new TestBox())) {
            for (var name : List.of("network", "allow", "wifi", "tls-key", "tls-certificate", "channel")) {
                box.write("/var/lib/1bit/settings/" + name, "the stick's");
            }
            giveTheDiskABox(box);
            box.write("/disks" + DISK + "p6/lib/1bit/update/pending", "0.1");
            box.write("/disks" + DISK + "p1/1bit/damaged", "1");
            assertThat(box.call(RESCUE).text()).contains("kept its own settings");

            assertHasTheSystem(box);
            assertThat(data(box))
                    .containsOnlyKeys(
                            "lib/1bit/settings/ssh-keys",
                            "lib/1bit/models/own/own.gguf",
                            "lib/1bit/models/mine/mine.gguf");
            assertThat(esp(box))
                    .containsEntry("setup/from-install.pub", STICKS_SSH_KEY)
                    .doesNotContainKeys("1bit/machine-id", "1bit/damaged");
            assertThat(box.path("/var/lib/1bit/host-key")).exists();
        }
    }

    @Test
    void theSshKeysOfARescueAreTakenAtTheNextBoot() throws IOException {
        try (var box = stick(new TestBox());
                var rescued = new TestBox()) {
            giveTheDiskABox(box);
            box.call(RESCUE);
            for (var file : esp(box).entrySet()) {
                rescued.write("/efi/" + file.getKey(), file.getValue());
            }
            rescued.write("/var/lib/1bit/settings/ssh-keys", TestSettings.sshKey("own") + "\n");
            SetupImport.run(rescued.boot().machine);
            assertThat(rescued.path("/var/lib/1bit/settings/ssh-keys"))
                    .content()
                    .contains(STICKS_SSH_KEY, TestSettings.sshKey("own"));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "/dev/nvme1n1p1 | SN1     | the box has no disk /dev/nvme1n1p1",
                "/dev/nvme0n1   | STICK   | the box is running from it",
                "/dev/nvme1n1   | SN2     | its serial is SN1, not SN2",
                "/dev/nvme1n1   |         | it holds nothing that could be recognised",
                "sda            | MOUNTED | it is mounted at /mnt",
                "sdb            | SMALL   | it holds 8.0 GiB, and 9.6 GiB are needed",
                "sdc            | ''      | its serial is sdc"
            })
    void aDiskThatFailsACheckIsNotWritten(String disk, String serial, String why) throws IOException {
        try (var box = stick(new TestBox())) {
            box.disks.drives.put("/dev/sda", new FakeDisks.Drive("MOUNTED", 100L << 30, List.of("/mnt")));
            box.disks.drives.put("/dev/sdb", new FakeDisks.Drive("SMALL", 8L << 30, List.of()));
            box.disks.drives.put("/dev/sdc", drive(""));
            assertThatThrownBy(() -> box.call(new InstallRequest.Install(disk, Optional.ofNullable(serial))))
                    .isInstanceOf(BadInput.class)
                    .hasMessageContaining(why);
            assertThat(box.partitionTables.labels).containsOnlyKeys(STICK);
        }
    }

    @Test
    void aVersionOnTrialIsNotCopied() throws IOException {
        try (var box = stick(new TestBox())) {
            box.write("/run/1bit/trial", "");
            assertThatThrownBy(() -> box.call(ERASE))
                    .isInstanceOf(TryLater.class)
                    .hasMessageContaining("on trial");
        }
    }

    @Test
    void itIsRefusedWhileAChangeOfSettingsIsUnconfirmed() throws IOException {
        try (var box = new TestBox()) {
            var settings = new TestSettings(box);
            stick(box);
            settings.apply("network = { address = '10.0.0.3/24' }");
            assertThat(new StatusFields(box.call(new StatusRequest.Get())).asMap())
                    .containsEntry("unconfirmed", "network.address");
            assertThatThrownBy(() -> box.call(ERASE)).isInstanceOf(TryLater.class);
            assertThat(box.partitionTables.labels).containsOnlyKeys(STICK);
        }
    }

    @Test
    void aRescueThatFailsInTheDataLeavesTheOldSystem() throws IOException {
        try (var box = stick(new TestBox())) {
            giveTheDiskABox(box);
            box.files.freeSpace = 3;
            assertThatThrownBy(() -> box.call(RESCUE)).hasMessageContaining("the models need 7 B");
            box.files.freeSpace = 1 << 30;
            box.disks.beforeCopy = _ -> {
                throw new IOException("No space left on device");
            };
            assertThatThrownBy(() -> box.call(RESCUE)).hasMessageContaining(DISK + " is full");
            assertThat(esp(box)).containsOnlyKeys("EFI/Linux/1bit-os_0.efi");
            assertThat(box.path(DISK + "p3")).hasContent("old");
            assertJobsHaveEnded(box);
        }
    }

    @Test
    void whileItCopiesNothingElseChangesTheModels() throws Exception {
        try (var box = stick(new TestBox())) {
            box.write("/var/lib/1bit/models/spare/spare.gguf", "spare");
            var copying = new CountDownLatch(1);
            var goOn = new CompletableFuture<Void>();
            box.disks.beforeCopy = _ -> {
                copying.countDown();
                goOn.join();
            };
            var install = Task.start(() -> box.call(ERASE));
            copying.await();
            try {
                assertThat(box.call(new StatusRequest.Get()).jobs())
                        .extracting(JobRequest.Summary::call)
                        .contains("install");
                assertThatThrownBy(() -> box.call(ERASE)).hasMessageContaining("installing already");
                Task.start(() -> box.call(new ModelRequest.Remove("spare"))).finishesWithin(Duration.ofMillis(100));
            } finally {
                goOn.complete(null);
            }
            install.await();
            assertThat(data(box)).containsEntry("lib/1bit/models/spare/spare.gguf", "spare");
        }
    }

    @Test
    void afterARestartItWritesToNoDisk() throws IOException {
        try (var box = stick(new TestBox())) {
            box.disks.beforeCopy = _ -> {
                box.power.cutNow();
                box.power.requireOn();
            };
            assertThatThrownBy(() -> box.call(ERASE)).isInstanceOf(Power.Cut.class);
            // The name and even the serial now belong to a disk that nobody has named.
            box.disks.beforeCopy = IOConsumer.noop();
            box.partitionTables.labels.put(DISK, List.of("Windows"));
            box.boot().awaitJobs();
            assertThat(box.partitionTables.labels.get(DISK)).containsExactly("Windows");
            assertThat(box.call(new JobRequest.ListJobs()))
                    .anyMatch(job -> job.state() == JobRequest.State.FAILED
                            && job.detail().contains("cut off by a restart"));
        }
    }

    @Test
    void anInstallBearsAnyMishap() throws IOException {
        new Mishap(InstallerTest::stick, box -> box.call(ERASE), (box, told) -> {
                    assertJobsHaveEnded(box);
                    var stick = files(box.path("/var"));
                    assertThat(stick).containsAllEntriesOf(STICKS_OWN);
                    if (told == Mishap.Told.DONE || !box.disks.withLoader.isEmpty()) {
                        assertHasTheSystem(box);
                        assertThat(data(box)).containsAllEntriesOf(STICKS_OWN);
                    }
                    if (box.partitionTables.labels.containsKey(DISK)) {
                        for (var name : List.of("lib/1bit/host-key", "lib/1bit/settings/api-key")) {
                            assertThat(stick.containsKey(name) && data(box).containsKey(name))
                                    .as(name + " on both")
                                    .isFalse();
                        }
                        if (told != Mishap.Told.DONE && !box.power.isFull()) {
                            box.call(RESCUE);
                            assertHasTheSystem(box);
                            assertThat(data(box)).containsAllEntriesOf(STICKS_OWN);
                        }
                    }
                })
                .atEveryStep();
    }

    @Test
    void aRescueBearsAnyMishap() throws IOException {
        new Mishap(box -> giveTheDiskABox(stick(box)), box -> box.call(RESCUE), (box, told) -> {
                    assertJobsHaveEnded(box);
                    assertThat(data(box))
                            .containsEntry("lib/1bit/models/own/own.gguf", "its own")
                            .containsEntry("lib/1bit/settings/ssh-keys", "the lost key\n")
                            .doesNotContainKey("lib/1bit/settings/hostname");
                    if (esp(box).containsKey("EFI/Linux/1bit-os_0.efi")) {
                        assertThat(box.path(DISK + "p3")).hasContent("old");
                        assertThat(box.partitionTables.labels.get(DISK)).contains("root_0");
                    }
                    if (told == Mishap.Told.DONE || esp(box).containsKey("EFI/Linux/1bit-os_1.efi")) {
                        assertHasTheSystem(box);
                    }
                })
                .atEveryStep();
    }
}
