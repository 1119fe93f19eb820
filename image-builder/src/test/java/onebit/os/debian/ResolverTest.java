package onebit.os.debian;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Sha256;
import onebit.os.base.Workers;
import onebit.os.pins.AptRequest;
import onebit.os.pins.Lock;
import onebit.os.pins.LockFile;
import onebit.os.pins.LockedPackage;
import onebit.os.store.Store;
import onebit.os.testing.Shared;
import onebit.os.testing.TestArchive;
import onebit.os.testing.TestDeb;
import onebit.os.toml.Located;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResolverTest {
    private final Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);

    @TempDir
    Path work;

    private TestArchive archive;

    @BeforeEach
    void start() throws IOException {
        archive = new TestArchive(work.resolve("archive"));
    }

    @AfterEach
    void stop() {
        archive.close();
    }

    private void publish(Instant date) throws IOException {
        archive.publish(
                date,
                new TestDeb("app", "1:2.0+b1~x")
                        .field("Depends", "absent | libapp (>= 2)")
                        .field("Recommends", "extra"),
                new TestDeb("libapp", "2.1"),
                new TestDeb("extra", "1"),
                new TestDeb("chrony", "1").field("Provides", "time-daemon"),
                new TestDeb("systemd-timesyncd", "1").field("Conflicts", "time-daemon"),
                new TestDeb("rival", "1").field("Conflicts", "libapp"));
    }

    @Test
    void aReleasedSuiteGetsItsSecurityUpdates() throws IOException {
        archive.publishAsStable(
                now.minus(Duration.ofDays(3)), new TestDeb("app", "1"), now, new TestDeb("app", "1+deb14u1"));
        var address = archive.server.address();
        var mirror = new Mirror(Optional.of(address.resolve("debian/")), address.resolve("archive/debian/"), false);
        var request = new AptRequest("forky", List.of("main"), new TreeMap<>(Map.of("image", List.of("app"))));

        var lock = new Resolver(
                        Shared.STORE, mirror, Shared.PACKAGES.toolbox(Tools.APT), Optional.of(archive.keyring()))
                .resolve(request, Optional.empty(), List.of(), work);

        assertThat(lock.versions()).containsEntry("app", "1+deb14u1");
        assertThat(lock.date()).isEqualTo(now);
        assertThat(mirror.sources(lock.packages().getFirst().path(), now))
                .allMatch(source -> source.getPath().contains("/debian-security/"));
        try (var store = Store.open(work.resolve("cache"))) {
            assertThat(new Packages(store, mirror, lock, work, Workers.perCore())
                            .control(lock.packages().getFirst())
                            .get("Version"))
                    .isEqualTo("1+deb14u1");
        }
    }

    private Lock resolve(Optional<LocalDate> asOf, String... names) throws IOException {
        var request = new AptRequest(
                "forky", List.of("main"), new TreeMap<>(Map.of("image", List.of(names), "tools", List.of("libapp"))));
        var named = Stream.of(names).map(name -> new Located(name, "my.toml:7")).toList();
        return new Resolver(
                        Shared.STORE,
                        archive.mirror(),
                        Shared.PACKAGES.toolbox(Tools.APT),
                        Optional.of(archive.keyring()))
                .resolve(request, asOf, named, work);
    }

    private Lock resolve(String... names) throws IOException {
        return resolve(Optional.empty(), names);
    }

    @Test
    void recordsEachPackageOnOneLineAndNoAddress() throws IOException {
        publish(now);
        var lock = resolve("app");
        var file = archive.folder.resolve("pool/main/app_2.0+b1~x_amd64.deb");
        assertThat(lock.date()).isEqualTo(now);
        assertThat(lock.set("image")).extracting(LockedPackage::name).containsExactly("app", "libapp");
        assertThat(lock.packages().getLast().sets()).containsExactly("image", "tools");
        assertThat(LockFile.text(lock))
                .contains(
                        "\n  { name = \"app\", version = \"1:2.0+b1~x\", path = \"pool/main/app_2.0+b1~x_amd64.deb\", size = %d, sha256 = \"%s\", sets = [\"image\"] },\n"
                                .formatted(Files.size(file), Sha256.of(file)))
                .doesNotContain("127.0.0.1");
        assertThat(LockFile.read(Shared.write(work.resolve("lock"), LockFile.text(lock))))
                .isEqualTo(lock);
    }

    @Test
    void aLocalPackageBringsItsDependenciesAndBeatsANewerOne() throws IOException {
        publish(now);
        new TestDeb("extra", "0.1").field("Depends", "app").writeTo(work.resolve("my debs"));
        var lock = resolve("my debs/extra_0.1_amd64.deb");
        assertThat(lock.set("image")).extracting(LockedPackage::name).containsExactly("app", "extra", "libapp");
        assertThat(lock.set("image").get(1))
                .returns(true, LockedPackage::local)
                .returns("my debs/extra_0.1_amd64.deb", LockedPackage::path);
    }

    @Test
    void anExpiredIndexNeedsADayOnWhichItWasValid() throws IOException {
        publish(Instant.parse("2026-03-02T08:00:00Z"));
        assertThatThrownBy(() -> resolve("app"))
                .isInstanceOf(Failed.class)
                .hasMessageContaining("expired on 2026-03-09");
        assertThatThrownBy(() -> resolve(Optional.of(LocalDate.of(2026, 3, 10)), "app"))
                .hasMessageContaining("expired");
        assertThat(resolve(Optional.of(LocalDate.of(2026, 3, 2)), "app").packages())
                .hasSize(2);
        assertThat(resolve(Optional.of(LocalDate.of(2026, 3, 9)), "app").packages())
                .hasSize(2);
    }

    @Test
    void aDayBeforeTheMirrorsIndexIsAskedOfTheSnapshotArchive() throws IOException {
        publish(Instant.parse("2026-03-02T08:00:00Z"));
        FileUtils.copyDirectory(
                archive.folder.resolve("dists").toFile(),
                archive.folder.resolve("snapshots/20260304T235959Z/dists").toFile());
        publish(now);
        assertThat(resolve(Optional.of(LocalDate.of(2026, 3, 4)), "app").date()).isEqualTo("2026-03-02T08:00:00Z");
    }

    @Test
    void anAlteredIndexIsRefusedEvenAsOfAValidDay() throws IOException {
        publish(Instant.parse("2026-03-02T08:00:00Z"));
        var release = archive.folder.resolve("dists/forky/InRelease");
        Files.writeString(release, Files.readString(release).replace("09 Mar 2026", "16 Mar 2026"));
        assertThatThrownBy(() -> resolve(Optional.of(LocalDate.of(2026, 3, 3)), "app"))
                .isInstanceOf(Failed.class)
                .hasMessageContaining("apt refuses the index");
    }

    @Test
    void anIndexSignedByAnotherKeyOrByNoneIsRefused() throws IOException {
        publish(now);
        try (var other = new TestArchive(work.resolve("other"))) {
            Files.copy(other.keyring(), archive.keyring(), StandardCopyOption.REPLACE_EXISTING);
        }
        assertThatThrownBy(() -> resolve("app")).hasMessageContaining("apt refuses the index");
        Files.copy(
                archive.folder.resolve("Release"),
                archive.folder.resolve("dists/forky/InRelease"),
                StandardCopyOption.REPLACE_EXISTING);
        assertThatThrownBy(() -> resolve("app")).hasMessageContaining("has no signature");
    }

    @Test
    void anUnknownPackageGetsItsLineAndTheNearestName() throws IOException {
        publish(now);
        assertThatThrownBy(() -> resolve("extar")).isInstanceOfSatisfying(BadInput.class, failure -> {
            assertThat(failure.problem()).isEqualTo("my.toml:7: forky has no package named extar");
            assertThat(failure.fix()).isEqualTo("did you mean extra?");
        });
        // apt would read this as a regular expression.
        assertThatThrownBy(() -> resolve("e.tra")).hasMessageContaining("no package named e.tra");
    }

    @Test
    void aConflictIsExplainedInAptsWords() throws IOException {
        publish(now);
        assertThatThrownBy(() -> resolve("app", "extra", "rival"))
                .isInstanceOf(BadInput.class)
                .hasMessageContainingAll("install app and rival together", "libapp");
    }

    @Test
    void anotherTimeDaemonTakesTheBaseSetsPlace() throws IOException {
        publish(now);
        assertThat(resolve("chrony", "systemd-timesyncd").set("image"))
                .extracting(LockedPackage::name)
                .containsExactly("chrony");
    }

    @Test
    void aFileThatTheMirrorDroppedComesFromTheFirstSnapshotWithItsHash() throws IOException {
        publish(Instant.parse("2026-03-02T08:00:00Z"));
        var lock = resolve(Optional.of(LocalDate.of(2026, 3, 2)), "libapp");
        var path = lock.packages().getFirst().path();
        Shared.write(archive.folder.resolve("snapshots/20260302T110000Z/" + path), "another build of that version");
        FileUtils.moveFile(
                archive.folder.resolve(path).toFile(),
                archive.folder.resolve("snapshots/20260302T200000Z/" + path).toFile());

        try (var store = Store.open(work.resolve("cache"))) {
            var offline =
                    new Mirror(archive.mirror().primary(), archive.mirror().snapshots(), true);
            assertThatThrownBy(() -> new Packages(store, offline, lock, work, Workers.perCore()).fetch(lock.packages()))
                    .hasMessageContainingAll("--offline", "libapp");
            new Packages(store, archive.mirror(), lock, work, Workers.perCore()).fetch(lock.packages());
            assertThat(new Packages(store, offline, lock, work, Workers.perCore())
                            .control(lock.packages().getFirst())
                            .get("Version"))
                    .isEqualTo("2.1");
        }
    }
}
