package onebit.os.debian;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import onebit.os.base.Sha256;
import onebit.os.base.Workers;
import onebit.os.pins.Lock;
import onebit.os.pins.LockedPackage;
import onebit.os.store.Store;
import onebit.os.testing.Cli;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.testing.TestArchive;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Hosts with no mirror, and locks whose files the mirrors have dropped. */
@Tag("slow")
class MirrorTest {
    private static final URI DEAD = URI.create("http://127.0.0.1:1/");

    @TempDir
    Path work;

    /** The host's apt sources are hidden in a namespace of the test's own. */
    private Cli onAHostWithNoMirror() {
        return new Cli(work)
                .env("ONEBIT_OS_CACHE", work.resolve("cache"))
                .env("ONEBIT_OS_MIRROR", "")
                .through("unshare", "--map-root-user", "--mount", "sh", "-ec")
                .through("if [ -d /etc/apt ]; then mount -t tmpfs none /etc/apt; fi; exec \"$@\"", "sh");
    }

    @Test
    void aHostWithNoMirrorAsksThePublicOnesFirstAndIsToldOfABlock() throws IOException {
        Shared.write(work.resolve("dists/forky/InRelease"), "");
        try (var mirror = new FileServer(work);
                var snapshots = new FileServer(work)) {
            snapshots.statuses.addAll(Collections.nCopies(100, 509));
            var cli = onAHostWithNoMirror()
                    .env("ONEBIT_OS_PUBLIC_MIRRORS", DEAD + " " + mirror.address())
                    .env("ONEBIT_OS_SNAPSHOTS", snapshots.address());
            assertThat(cli.run("doctor").out()).contains("mirror: " + mirror.address(), "Connection refused");
            assertThat(snapshots.requests).isEmpty();
            cli.run("build")
                    .failed(
                            75,
                            mirror.address() + "pool/",
                            "HTTP 404",
                            "blocks this network",
                            "`1bit-os lock`",
                            "ONEBIT_OS_FILES");
            assertThat(snapshots.requests).hasSizeLessThan(20);
        }
    }

    @Test
    void theIndexComesFromTheFirstMirrorThatHasIt() throws IOException {
        try (var archive = new TestArchive(work.resolve("archive"))) {
            archive.publish(Shared.DATE);
            var good = archive.server.address();
            var mirror = new Mirror(List.of(DEAD, good.resolve("empty/"), good), DEAD, List.of(), false);
            assertThat(Index.find(mirror, "forky", Optional.empty(), work).archive())
                    .isEqualTo(good);
        }
    }

    @Test
    void filesByHashComeFromAFolderEvenOfflineOrFromTheWeb() throws IOException {
        var hash = Sha256.of(Shared.write(work.resolve("file"), "bytes"));
        Shared.write(work.resolve("by hash/" + hash), "bytes");
        var locked = new LockedPackage("gone", "1", "pool/gone.deb", false, 5, hash, List.of());
        var lock = new Lock(Shared.PROJECT.lock().request(), Shared.DATE, List.of(locked));
        try (var web = new FileServer(work.resolve("by hash"));
                var store = Store.open(work.resolve("cache"))) {
            for (var mirror : List.of(
                    new Mirror(
                            List.of(DEAD), DEAD, List.of(work.resolve("by hash").toUri()), true),
                    new Mirror(List.of(DEAD), DEAD, List.of(work.toUri(), web.address()), false))) {
                new Packages(store, mirror, lock, work, Workers.perCore()).fetch(lock.packages());
                assertThat(store.download(hash)).hasContent("bytes");
                Files.delete(store.download(hash));
            }
            var offline = new Mirror(List.of(), DEAD, List.of(web.address()), true);
            assertThatThrownBy(() -> new Packages(store, offline, lock, work, Workers.perCore()).fetch(lock.packages()))
                    .hasMessageContaining("--offline");
            assertThat(web.requests).hasSize(1);
        }
    }

    @Test
    void aFolderOfFilesThatIsNotThereIsRefused() throws IOException {
        new Cli(work).env("ONEBIT_OS_FILES", "typo").run("build").failed(2, "ONEBIT_OS_FILES names", "typo");
    }

    /** The built-in lock as it will be when the mirrors have another build of apt. */
    private static Lock aged() {
        var lock = Shared.PROJECT.lock();
        return new Lock(
                lock.request(),
                lock.date(),
                lock.packages().stream()
                        .map(one -> one.name().equals("apt")
                                ? new LockedPackage(
                                        "apt",
                                        "0",
                                        "pool/main/a/apt/apt_0_amd64.deb",
                                        false,
                                        1,
                                        Sha256.of(new byte[1]),
                                        one.sets())
                                : one)
                        .toList());
    }

    @Test
    void whenTheLockedAptIsGoneThatOfDebiansSignedIndexIsTaken() throws IOException {
        var tools = new AptTools(Shared.STORE, Shared.MIRROR, Optional.empty())
                .from(aged(), "forky", Optional.of(Shared.AS_OF));
        assertThat(tools.sandbox().run("apt-get", "--version")).startsWith("apt ");
        assertThat(tools.sandbox().run("sqv", "--version")).startsWith("sqv ");
        assertThat(tools.root().resolve(AptTools.KEYRING)).exists();
    }

    @Test
    void noAptIsTakenFromAnIndexOfAnotherKeyOrOneThatWasChanged() throws IOException {
        Shared.PACKAGES.fetch(Shared.PROJECT.lock().set(Tools.APT.setName()));
        try (var archive = new TestArchive(work.resolve("archive"))) {
            archive.publish(Shared.PROJECT.lock().date());
            var asOf = Optional.of(Shared.AS_OF);
            var debians = new AptTools(Shared.STORE, archive.mirror(), Optional.empty());
            assertThatThrownBy(() -> debians.from(aged(), "forky", asOf))
                    .hasMessageContaining("is not signed by a key");
            var own = new AptTools(Shared.STORE, archive.mirror(), Optional.of(archive.keyring()));
            assertThatThrownBy(() -> own.from(aged(), "forky", asOf)).hasMessageContaining("this archive has no");
            var index = archive.folder.resolve("dists/forky/InRelease");
            Files.writeString(index, Files.readString(index).replace("amd64\n", "amd64 i386\n"));
            assertThatThrownBy(() -> own.from(aged(), "forky", asOf)).hasMessageContaining("is not signed by a key");
        }
    }
}
