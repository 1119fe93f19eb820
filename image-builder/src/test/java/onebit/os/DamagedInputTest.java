package onebit.os;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Json;
import onebit.os.base.Malformed;
import onebit.os.base.Region;
import onebit.os.base.Sha256;
import onebit.os.base.Workers;
import onebit.os.debian.Packages;
import onebit.os.definition.HrxSettings;
import onebit.os.disk.Layout;
import onebit.os.engine.ReleaseTarball;
import onebit.os.format.Elf;
import onebit.os.format.Gpt;
import onebit.os.format.Tar;
import onebit.os.format.erofs.CompressionLevel;
import onebit.os.format.erofs.ErofsReader;
import onebit.os.format.erofs.ErofsWriter;
import onebit.os.format.erofs.Extents;
import onebit.os.format.fat.FatReader;
import onebit.os.format.fat.FatWriter;
import onebit.os.gguf.GgufWriter;
import onebit.os.image.PartitionTables;
import onebit.os.model.ModelSources;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.pins.LockedPackage;
import onebit.os.release.gate.GateReport;
import onebit.os.release.gate.Row;
import onebit.os.store.Store;
import onebit.os.testing.Shared;
import onebit.os.testing.TestDeb;
import onebit.os.testing.TestReleases;
import onebit.os.toml.Located;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IOSupplier;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each reader, given cut and altered copies of a good file, ends with its result or with one of our own errors. */
@Tag("slow")
class DamagedInputTest {
    private static final int CASES = 300;

    /** What one damaged file may make a reader allocate; the samples are under 1 MB. */
    private static final long MAX_ALLOCATION = 256L << 20;

    @TempDir
    static Path work;

    record Sample(String name, IOSupplier<byte[]> good, IOConsumer<Path> reader) {
        @Override
        public String toString() {
            return name;
        }
    }

    static Stream<Sample> samples() {
        var tree = Tree.builder()
                .file("/etc/a", "text")
                .file("/b", Content.of(new byte[20_000]))
                .symlink("/c", "b")
                .build();
        var table = PartitionTables.forDisk("1", 4096, Layout.MINIMUM_DISK_SIZE, 512, false);
        return Stream.of(
                new Sample(
                        "deb",
                        () -> Files.readAllBytes(new TestDeb("sample", "1")
                                .file("/usr/bin/a", 0755, "a")
                                .writeTo(work)),
                        DamagedInputTest::unpack),
                new Sample(
                        "xz deb",
                        () -> Files.readAllBytes(Shared.PACKAGES.file(fetched("libattr1"))),
                        DamagedInputTest::unpack),
                new Sample("tarball", () -> tarball(tree), DamagedInputTest::readTarball),
                new Sample(
                        "gate report",
                        () -> Json.pretty(new GateReport(
                                        GateReport.Subject.of(
                                                TestReleases.manifest("1", "80", false), TestReleases.commandLine("1")),
                                        false,
                                        "2027-01-01",
                                        1,
                                        "unknown",
                                        "0",
                                        List.of(new Row("ops", Row.Result.PASS, 1, "1 of 1 cases"))))
                                .getBytes(UTF_8),
                        file -> GateReport.read(file).getFirst().markdown()),
                new Sample(
                        "GGUF",
                        () -> new GgufWriter()
                                .put("general.architecture", "llama")
                                .put("llama.block_count", 2)
                                .putInts("llama.attention.head_count_kv", List.of(1, 2))
                                .putStrings("tokenizer.ggml.tokens", List.of("a", "b"))
                                .zeros("token_embd.weight", 2, 2)
                                .zeros("blk.0.attn_norm.weight", 2)
                                .toBytes(),
                        file -> ModelSources.file(file)),
                new Sample(
                        "ELF",
                        () -> Shared.PACKAGES
                                .unpack(fetched("bubblewrap"))
                                .await()
                                .files()
                                .require("/usr/bin/bwrap")
                                .bytes(),
                        file -> Elf.of(Files.readAllBytes(file)).neededLibraries()),
                new Sample(
                        "lock",
                        () -> LockFile.text(new Lock(
                                        Shared.PROJECT.lock().request(),
                                        Shared.DATE,
                                        Shared.PROJECT.lock().packages().subList(0, 9)))
                                .getBytes(UTF_8),
                        LockFile::read),
                new Sample(
                        "GPT",
                        () -> written(34 * 512, disk -> table.write(disk, Layout.MIB)),
                        file -> Shared.withRegion(file, Gpt::read)),
                new Sample(
                        "FAT",
                        () -> written(
                                40_000,
                                disk -> FatWriter.write(
                                        tree.edit().remove("/c").remove("/b").build(),
                                        new FatWriter.Volume("A", 1, Layout.MIB, 512, 0, Shared.DATE),
                                        disk)),
                        file -> Shared.withRegion(file, FatReader::read)),
                new Sample(
                        "EROFS",
                        () -> written(
                                3 * 4096,
                                disk -> ErofsWriter.write(
                                        tree,
                                        new Extents(Shared.STORE, Workers.perCore(), CompressionLevel.FAST),
                                        Shared.DATE,
                                        new UUID(0, 0),
                                        disk)),
                        file -> Shared.withRegion(file, disk -> new ErofsReader(disk).readTree())));
    }

    @ParameterizedTest
    @MethodSource("samples")
    void givesAClearError(Sample sample) throws IOException {
        var good = sample.good().get();
        var file = Files.write(work.resolve("sample.gguf"), good);
        sample.reader().accept(file);
        // Formats pad with zeros, so the bytes that matter are the others and their neighbours.
        var used = IntStream.range(0, good.length).filter(at -> good[at] != 0).toArray();
        var memory = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        int refused = 0;
        for (int seed = 0; seed < CASES; seed++) {
            var random = new Random(seed);
            var damaged = seed % 4 == 0 ? Arrays.copyOf(good, used[random.nextInt(used.length)]) : good.clone();
            for (int changes = seed % 4; changes > 0; changes--) {
                int at = Math.min(good.length - 1, used[random.nextInt(used.length)] + random.nextInt(4));
                damaged[at] = (byte) (random.nextBoolean() ? random.nextInt() : random.nextInt(2) * 0x80 + 0x7f);
            }
            Files.write(file, damaged);
            long before = memory.getTotalThreadAllocatedBytes();
            var thrown = Assertions.catchThrowable(() -> sample.reader().accept(file));
            assertThat(memory.getTotalThreadAllocatedBytes() - before)
                    .as("seed %d", seed)
                    .isLessThan(MAX_ALLOCATION);
            if (thrown != null) {
                assertThat(thrown).as("seed %d", seed).isInstanceOfAny(Malformed.class, BadInput.class);
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(CASES / 8);
    }

    private static LockedPackage fetched(String name) throws IOException {
        var locked = Shared.PROJECT.lock().packages().stream()
                .filter(one -> one.name().equals(name))
                .toList();
        Shared.PACKAGES.fetch(locked);
        return locked.getFirst();
    }

    private static byte[] written(int length, IOConsumer<Region> writer) throws IOException {
        var file = Files.createTempFile(work, "", "");
        Shared.withRegion(file, disk -> {
            writer.accept(disk);
            return disk;
        });
        return Arrays.copyOf(Files.readAllBytes(file), length);
    }

    private static byte[] tarball(Tree tree) throws IOException {
        var out = new ByteArrayOutputStream();
        Tar.write(
                new Tar.Archive(
                        tree.edit()
                                .remove("/b")
                                .file("/" + "long".repeat(40), "name")
                                .build(),
                        Map.of()),
                Shared.DATE,
                out);
        return out.toByteArray();
    }

    private static void readTarball(Path file) throws IOException {
        try (var store = Store.open(work.resolve("store"))) {
            var release = new HrxSettings.Release(new Located(file.toString(), "here"), Sha256.of(file));
            new ReleaseTarball(release, work, store, true).read(file);
        }
    }

    private static void unpack(Path deb) throws IOException {
        var locked = new LockedPackage("sample", "1", deb.toString(), true, Files.size(deb), Sha256.of(deb), List.of());
        try (var store = Store.open(work.resolve("store"))) {
            var packages = new Packages(store, Shared.MIRROR, Shared.PROJECT.lock(), work, new Workers(1));
            packages.control(locked);
            packages.unpack(locked).await();
        }
    }
}
