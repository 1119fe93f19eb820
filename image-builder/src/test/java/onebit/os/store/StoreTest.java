package onebit.os.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardWatchEventKinds;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.debian.Installer;
import onebit.os.testing.Cli;
import onebit.os.testing.Shared;
import org.apache.commons.io.function.IOConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StoreTest {
    private static final CacheKey KEY = CacheKey.of("hashes", Store.class, "input");

    @TempDir
    Path work;

    @Test
    void makesAnEntryOnceAndAgainWhenItIsDamaged() throws IOException {
        var made = new AtomicInteger();
        IOConsumer<Path> maker = folder -> Files.writeString(folder.resolve("file"), "made " + made.incrementAndGet());
        try (var store = Store.open(work)) {
            var file = store.folder(KEY, maker).resolve("file");
            assertThat(store.folder(KEY, maker).resolve("file")).hasContent("made 1");
            Files.writeString(file, "made X");
            assertThat(store.folder(KEY, maker).resolve("file")).hasContent("made 2");
            Files.delete(file);
            assertThat(store.folder(KEY, maker).resolve("file")).hasContent("made 3");
        }
    }

    @Test
    void aBlobThatAPowerCutLeftAsZerosIsNotUsed() throws IOException {
        try (var store = Store.open(work)) {
            Files.write(store.blob(KEY, _ -> {}).file(), new byte[Long.BYTES]);
            assertThat(store.findBlob(KEY)).isEmpty();
        }
    }

    @Test
    void aFailedMakerLeavesNoEntry() throws IOException {
        try (var store = Store.open(work)) {
            assertThatThrownBy(() -> store.folder(KEY, folder -> {
                        Files.writeString(folder.resolve("half"), "");
                        throw new IOException("stopped");
                    }))
                    .hasMessage("stopped");
            assertThat(store.has(KEY)).isFalse();
        }
        assertThat(work.resolve("tmp")).isEmptyDirectory();
    }

    @Test
    void ofTwoBuildsThatMakeOneEntryBothGetTheFirst() throws IOException {
        try (var slow = Store.open(work);
                var quick = Store.open(work)) {
            var entry = slow.folder(KEY, folder -> {
                quick.folder(KEY, other -> Files.writeString(other.resolve("by"), "quick"));
                Files.writeString(folder.resolve("by"), "slow");
            });
            assertThat(entry.resolve("by")).hasContent("quick");
        }
    }

    @Test
    void removesWhatAKilledRunLeft() throws IOException {
        Shared.write(work.resolve("tmp/1bit-os-scratch-123/lock"), "");
        Shared.write(work.resolve("tmp/1bit-os-scratch-123/1/disk"), "large");
        Store.open(work).close();
        assertThat(work.resolve("tmp")).isEmptyDirectory();
    }

    @Test
    void anotherProgramsFolderWithALockFileStays() throws IOException {
        var lock = Shared.write(work.resolve("tmp/123/lock"), "");
        Store.open(work).close();
        assertThat(lock).exists();
    }

    @Test
    void aKeyDependsOnWhereInputsDivideAndOnTheMakersCode() {
        assertThat(CacheKey.of("hashes", Store.class, "ab", "c"))
                .isEqualTo(CacheKey.of("hashes", Store.class, "ab", "c"))
                .isNotEqualTo(CacheKey.of("hashes", Store.class, "a", "bc"))
                .isNotEqualTo(CacheKey.of("hashes", Installer.class, "ab", "c"));
    }

    @Test
    void pruningTakesTheLeastRecentlyUsedFirstAndDownloadsLast() throws IOException {
        try (var store = Store.open(work)) {
            var download = Shared.write(store.download(Sha256.of(new byte[0])), "x".repeat(1000));
            var foreign = Shared.write(work.resolve("photos/holiday.jpg"), "not ours");
            var files = new ArrayList<>(List.of(download, foreign));
            Shared.write(work.resolve("another-tool/" + "a".repeat(64)), "named by its hash");
            for (var name : List.of("used again", "unused")) {
                files.add(store.blob(CacheKey.of("hashes", Store.class, name), out -> out.write(new byte[992]))
                        .file());
            }
            for (var file : files) {
                Files.setLastModifiedTime(file, FileTime.from(Shared.DATE.plusSeconds(files.indexOf(file))));
            }
            assertThat(store.findBlob(CacheKey.of("hashes", Store.class, "used again")))
                    .isPresent();

            assertThat(new Pruner(store).prune(2000)).isEqualTo(1000);
            assertThat(files.stream().map(Files::exists)).containsExactly(true, true, true, false);
            new Pruner(store).prune(1000);
            assertThat(files.stream().map(Files::exists)).containsExactly(true, true, false, false);
            new Cli(work)
                    .env("ONEBIT_OS_CACHE", work)
                    .run("cache", "prune", "--keep", "0")
                    .failed(75, "another 1bit-os is using the cache");
        }
        assertThat(new Cli(work)
                        .env("ONEBIT_OS_CACHE", work)
                        .run("cache", "prune", "--keep", "0")
                        .succeeded()
                        .out())
                .contains("1000 B");
        assertThat(work.resolve("photos/holiday.jpg")).exists();
        assertThat(work.resolve("another-tool")).isNotEmptyDirectory();
    }

    @Test
    void aScratchFolderKeepsItsLockUntilAllElseIsGone(@TempDir Path cache) throws Exception {
        var own = Store.open(cache);
        var folder = own.scratchFolder().getParent();
        for (int more = 0; more < 99; more++) {
            Files.writeString(folder.resolve("file" + more), "");
        }
        try (var watcher = folder.getFileSystem().newWatchService()) {
            var key = folder.register(watcher, StandardWatchEventKinds.ENTRY_DELETE);

            own.close();

            // The key is polled directly: once its folder is gone, the watcher may never hand it out again.
            var deleted = new ArrayList<String>();
            for (; deleted.size() < 101; Task.sleep(Duration.ofMillis(1))) {
                key.pollEvents().forEach(event -> deleted.add(event.context().toString()));
            }
            assertThat(deleted).last().isEqualTo("lock");
        }
    }
}
