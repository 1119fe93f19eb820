package onebit.os.release.weekly;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Predicate;
import onebit.os.definition.Definition;
import onebit.os.definition.DefinitionFile;
import onebit.os.pins.Holds;
import onebit.os.pins.Lock;
import onebit.os.pins.LockedPackage;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CulpritTest {
    private static final Pinned GOOD = new Pinned(Shared.PROJECT.lock(), pins("v2026.47", "0".repeat(40)));
    private static final String NEW_COMMIT = "1".repeat(40);

    /** Every Debian package has moved, and so have the engine and llama.cpp. */
    private static final Pinned BAD = new Pinned(
            new Lock(
                    GOOD.lock().request(),
                    GOOD.lock().date().plusSeconds(1),
                    GOOD.lock().packages().stream()
                            .map(old -> new LockedPackage(
                                    old.name(),
                                    old.version() + "+new",
                                    old.path(),
                                    false,
                                    old.size(),
                                    old.sha256(),
                                    old.sets()))
                            .toList()),
            pins("v2026.48", NEW_COMMIT));

    @TempDir
    Path work;

    private static Pins pins(String tag, String commit) {
        return Pins.parse(Path.of(Pins.FILE), """
                engine = { url = "e", tag = "%s", commit = "%2$s" }
                "llama.cpp" = { url = "l", branch = "main", commit = "%2$s" }
                hrx-system = { url = "h", branch = "main", commit = "%3$s" }
                """.formatted(tag, commit, "2".repeat(40)));
    }

    private static boolean isNew(Pinned pins, String name) {
        return pins.lock().versions().getOrDefault(name, "").endsWith("+new");
    }

    private static Culprit search(Predicate<Pinned> fails) throws IOException {
        return Culprit.search(GOOD, BAD, pins -> fails.test(pins) ? Culprit.Result.FAILS : Culprit.Result.PASSES);
    }

    private Holds holdsOf(Culprit culprit) throws IOException {
        Shared.write(work.resolve(Holds.FILE), culprit.hold());
        var holds = Holds.read(DefinitionFile.read(Shared.write(work.resolve(Definition.FILE_NAME), "")));
        assertThat(holds.brokenBy(GOOD.lock())).isEmpty();
        assertThat(holds.brokenBy(GOOD.pins())).isEmpty();
        return holds;
    }

    @Test
    void findsOneSourcePackageAmongHundredsAndHoldsAllItsBinaries() throws IOException {
        var culprit = search(pins -> isNew(pins, "libllama0"));
        assertThat(culprit.finding()).startsWith("The culprit is llama.cpp, from");
        assertThat(culprit.steps()).isLessThanOrEqualTo(11);
        assertThat(holdsOf(culprit).packages())
                .containsKeys("libllama0", "llama.cpp-tools")
                .doesNotContainKey("bash");
    }

    @Test
    void findsASourcePin() throws IOException {
        var holds = holdsOf(search(pins -> pins.pins().commit(PinName.LLAMA_CPP).equals(NEW_COMMIT)));
        assertThat(holds.pins()).containsOnlyKeys(PinName.LLAMA_CPP);
        assertThat(holds.packages()).isEmpty();
    }

    @Test
    void aReleaseIsNamedByItsTagAndTriedWithItsOwnCommit() throws IOException {
        var culprit = search(tried -> {
            var engine = tried.pins().get(PinName.ENGINE);
            assertThat(engine).isIn(GOOD.pins().get(PinName.ENGINE), BAD.pins().get(PinName.ENGINE));
            return engine.tag().orElseThrow().equals("v2026.48");
        });
        assertThat(culprit.finding()).contains("The culprit is engine, from v2026.47 at 000", "to v2026.48 at 111");
        assertThat(holdsOf(culprit).pins()).containsOnlyKeys(PinName.ENGINE);
    }

    @Test
    void withTwoCulpritsTheHoldCoversBoth() throws IOException {
        var culprit = search(pins -> isNew(pins, "bash") || isNew(pins, "curl"));
        assertThat(culprit.finding()).startsWith("One culprit is curl");
        assertThat(holdsOf(culprit).packages()).containsKeys("bash", "curl");
    }

    @Test
    void aBrokenMachineOrNoTimeLeftBlamesNoPin() throws IOException {
        assertThat(search(_ -> true)).extracting(Culprit::hold, Culprit::steps).containsExactly("", 1);
        assertThat(Culprit.search(
                                GOOD, BAD, pins -> pins.equals(GOOD) ? Culprit.Result.PASSES : Culprit.Result.UNDECIDED)
                        .finding())
                .contains("cut short");
    }
}
