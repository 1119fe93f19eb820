package onebit.os.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.image.runtime.BoxRuntime;
import onebit.os.pins.LockFile;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tukaani.xz.XZInputStream;

/** The lock that the first version of 1bit-os came with, which has no microcode and nothing for the box's program. */
class OldLockTest {
    @TempDir
    Path work;

    private Path definition;
    private Path file;
    private String text;

    @BeforeEach
    void startProject() throws IOException {
        definition = Project.start(work);
        try (var in = new XZInputStream(getClass().getResourceAsStream("first.lock.xz"))) {
            text = new String(in.readAllBytes(), UTF_8);
        }
        file = Shared.write(work.resolve(Definition.DEFAULT_LOCK), text);
    }

    @Test
    void itKeepsItsDateAndPackagesAndBorrowsOnlyWhatItLacks() {
        var written = LockFile.read(file);
        var project = Project.read(definition);

        assertThat(project.borrowed())
                .containsExactly(
                        "amd64-microcode",
                        "libjs-marked",
                        "netcat-openbsd",
                        "node-dompurify",
                        "openjdk-25-jre-headless");
        assertThat(project.lock().date()).isEqualTo(written.date());
        assertThat(project.lock().versions()).containsAllEntriesOf(written.versions());
        for (var engine : EngineKind.values()) {
            assertThat(project.imagePackages(engine))
                    .containsAll(written.set(engine.toString()))
                    .hasSize(written.set(engine.toString()).size() + 4);
        }
        assertThat(project.changesSinceLock(Tools.JAVA.setName())).isEmpty();
        assertThat(file).hasContent(text);
    }

    @Test
    void itsEngineToolsDoWithoutTheCompilerCache() throws IOException {
        var project = Project.read(definition);
        assertThat(project.changesSinceLock(Tools.ENGINE.setName())).isEmpty();
        assertThat(project.packages(Shared.STORE, Shared.MIRROR)
                        .toolbox(Tools.ENGINE)
                        .root()
                        .resolve("usr/bin"))
                .isDirectoryContaining("glob:**/cmake")
                .isDirectoryNotContaining("glob:**/ccache");
    }

    @Test
    void aBorrowedPackageIsLookedForInTheArchiveOfItsOwnDate() throws IOException {
        Shared.write(file, text.replace("date = \"2026-10-30", "date = \"2026-09-01"));

        assertThat(BoxRuntime.jreOf(Project.read(definition).lock()).listed())
                .contains(Shared.PROJECT.lock().date());
    }

    @Test
    void whatTheUserChangedStillNeedsANewLock() throws IOException {
        // The built-in lock has this one too.
        Shared.write(definition, "[image]\npackages = [\"libbsd0\"]\n");
        assertThatThrownBy(() -> Project.read(definition).imagePackages(EngineKind.STOCK))
                .hasMessageEndingWith("is stale: libbsd0 was added");

        Shared.write(definition, "[image]\n");
        Shared.write(file, text.replace("\nstock = [", "\nstock = [\"htop\", "));
        assertThatThrownBy(() -> Project.read(definition).imagePackages(EngineKind.STOCK))
                .hasMessageEndingWith("is stale: htop was removed");
    }

    @Test
    void aCurrentLockIsUsedAsItIs() {
        assertThat(Shared.PROJECT.borrowed()).isEmpty();
        assertThat(Shared.PROJECT.lock())
                .isEqualTo(LockFile.read(Shared.PROJECT.definition().lock()));
    }
}
