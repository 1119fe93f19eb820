package onebit.os.agent.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import onebit.os.agent.boot.BootEntries;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Programs;
import onebit.os.agent.update.UpdateCommands;
import onebit.os.api.UpdateRequest;
import onebit.os.base.AtomicFile;
import onebit.os.base.Io;
import onebit.os.base.Lazy;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.crypto.OpenPgp;
import onebit.os.testing.FileServer;

/** Someone with keys and a web server, who publishes small releases with real signatures and real patches. */
public final class TestPublisher implements Closeable {
    // A key takes a second to make, so all tests share these.
    public static final Lazy<byte[]> RELEASE_KEY = new Lazy<>(() -> OpenPgp.newSecretKey("release"));
    public static final Lazy<byte[]> SPARE_KEY = new Lazy<>(() -> OpenPgp.newSecretKey("spare"));

    private static final int BLOCK = 4096;

    public final Path site = Files.createTempDirectory("site-");
    public final FileServer server = new FileServer(site);

    /** What signs from now on. */
    public byte[] key = RELEASE_KEY.get();

    public TestPublisher() throws IOException {}

    public static ReleaseName name(String version) {
        return new ReleaseName("1bit-os", "stock", version);
    }

    /** A root of two blocks has a hash tree of one, after its superblock. Versions differ only at their start. */
    public static byte[] contents(String version, String part) {
        var bytes = new byte[part.equals("efi") ? 500 : 2 * BLOCK];
        new Random(part.hashCode()).nextBytes(bytes);
        ByteBuffer.wrap(bytes).put((part + " " + version + " ").getBytes(UTF_8));
        return bytes;
    }

    /** Makes a box that is off run version 1, trust the release key, and read this publisher's channels. */
    public TestBox adopt(TestBox box) throws IOException {
        box.image = TestBox.image("1", Optional.of(server.address().toString()));
        write(box, "/usr/lib/systemd/import-pubring.pgp", OpenPgp.publicKeyOf(RELEASE_KEY.get()));
        write(box, "/dev/nvme0n1p2", Arrays.copyOf(contents("1", "verity"), 3 * BLOCK));
        write(box, "/dev/nvme0n1p3", contents("1", "root"));
        write(box, BootEntries.FOLDER + "/1bit-os_1.efi", contents("1", "efi"));
        // As the initrd does. It also shows that no entry points at a slot which does not hold its version.
        box.atBoot.add(() -> {
            var disk = FakePartitionTables.BOOT_DISK;
            var version = box.image.version();
            var root = box.partitionTables.device(disk, box.partitionTables.slotOf(disk, version).root);
            assertThat(box.path(root)).hasBinaryContent(contents(version, "root"));
            write(box, "/dev/dm-0", contents(version, "root"));
            box.write("/proc/sys/kernel/random/boot_id", UUID.randomUUID() + "\n");
        });
        return box;
    }

    /** Makes a release, with patches from the given versions, and points the stable channel at it. */
    public Path publish(String version, String... patchesFrom) throws IOException {
        var folder = make(name(version), patchesFrom);
        point(Channel.STABLE, version);
        return folder;
    }

    /** Returns its folder. No channel names it. */
    public Path make(ReleaseName release, String... patchesFrom) throws IOException {
        var folder = site.resolve(release.toString());
        Io.deleteTree(folder);
        Files.createDirectories(folder);
        for (var part : ReleaseName.PARTS) {
            var file = Files.write(folder.resolve(release.file(part)), contents(release.version(), part));
            for (var from : patchesFrom) {
                var old = Files.write(site.resolve("old"), contents(from, part));
                var patch = folder.resolve(release.patch(part, from));
                Programs.output(
                        "zstd", "-q", "--long=31", "--patch-from=" + old, file.toString(), "-o", patch.toString());
            }
        }
        sign(folder);
        return folder;
    }

    /** Signs the files of a release as they now are. */
    public void sign(Path folder) throws IOException {
        Files.deleteIfExists(folder.resolve(Checksums.NAME));
        Files.deleteIfExists(folder.resolve(Checksums.SIGNATURE));
        var sums = Checksums.of(folder).text().getBytes(UTF_8);
        Files.write(folder.resolve(Checksums.NAME), sums);
        Files.write(folder.resolve(Checksums.SIGNATURE), OpenPgp.sign(sums, key));
    }

    public Path point(String channel, String version) throws IOException {
        return point(new Channel(channel, name(version), version.isEmpty() ? "" : name(version) + "/", "")
                .replacing(current(channel), Instant.EPOCH));
    }

    private Optional<Channel> current(String channel) throws IOException {
        var text = DurableFiles.read(site.resolve(name("").channelFile(channel)));
        return text.isEmpty() ? Optional.empty() : Optional.of(Channel.parse(text.orElseThrow()));
    }

    public Path point(Channel channel) throws IOException {
        var file = site.resolve(channel.fileName());
        AtomicFile.writeString(file, channel.signedBy(key));
        return file;
    }

    /** As `promote --withdraw` does, for the release that the channel names. */
    public void withdraw() throws IOException {
        withdraw(current(Channel.STABLE).orElseThrow().release().version());
    }

    public void withdraw(String version) throws IOException {
        point(current(Channel.STABLE).orElseThrow().without(version, Instant.EPOCH));
    }

    /** Sends the sums and the files with these endings, and asks the box to install them. */
    public UpdateRequest.Result push(TestBox box, String version, String... endings) throws IOException {
        var release = name(version);
        for (var file : Stream.concat(
                        Stream.of(Checksums.NAME, Checksums.SIGNATURE),
                        Stream.of(endings).map(release::file))
                .toList()) {
            var bytes = Files.readAllBytes(site.resolve(release.toString()).resolve(file));
            box.call(new UpdateRequest.Put(file, bytes.length), bytes);
        }
        return box.call(new UpdateRequest.FromStaging(version));
    }

    /** One run of 1bit-update.service. Returns what it printed. */
    public static String runTimer(TestBox box) throws IOException {
        var said = new ByteArrayOutputStream();
        var out = new PrintStream(said, true, UTF_8);
        assertThat(new UpdateCommands(box::call, out, out).byTimer()).isZero();
        return said.toString(UTF_8);
    }

    private static void write(TestBox box, String path, byte[] bytes) throws IOException {
        Files.createDirectories(box.path(path).getParent());
        Files.write(box.path(path), bytes);
    }

    @Override
    public void close() throws IOException {
        server.close();
        Io.deleteTree(site);
    }
}
