package onebit.os.bump;

import static onebit.os.pins.PinName.ENGINE;
import static onebit.os.pins.PinName.HRX_SYSTEM;
import static onebit.os.pins.PinName.LLAMA_CPP;
import static onebit.os.testing.TestTags.FIRST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.List;
import onebit.os.base.Finding;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Registry;
import onebit.os.pins.Holds;
import onebit.os.pins.Pins;
import onebit.os.testing.TestTags;
import onebit.os.tree.HostFolder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TagBumpTest extends StackFixture {
    @BeforeEach
    void trackTags() throws IOException {
        TestTags.track(stack);
    }

    private void assertEngineAt(String tag, String commit) {
        var pin = Pins.read(stack.definition()).get(ENGINE);
        assertThat(pin.tag()).contains(tag);
        assertThat(pin.commit()).contains(commit);
    }

    private void hold(String entry) throws IOException {
        stack.project.write(Holds.FILE, "[pins.engine]\n%s\nreason = \"gated\"\n".formatted(entry));
    }

    @Test
    void theFirstBumpRecordsTheTagAndWhatItNamesAndNotTheTips() throws IOException {
        var released = List.of(stack.engine.head(), stack.fork.head(), stack.system.head());
        stack.engine
                .link(LLAMA_CPP, stack.swapAnArchitecture())
                .link(HRX_SYSTEM, stack.system.commit("Newer"))
                .commit("After the release");

        var report = bump(null, null);

        assertThat(report.moves()).extracting(BumpReport.Move::to).isEqualTo(released);
        assertThat(Pins.read(stack.definition()).publicCommits()).isEqualTo(released);
        assertThat(report.markdown())
                .contains("| engine | `v2026.47` | `v2026.47` at `%s` |"
                        .formatted(released.getFirst().substring(0, 12)));
        assertThat(stack.project.lastChanged()).containsExactly(Registry.FILE, Pins.FILE);
        assertThat(bump(ENGINE, null).subject()).isEqualTo("Nothing to move");
    }

    @Test
    void bumpingAnotherPinRecordsTheEngineWhereItIs() throws IOException {
        var first = stack.engine.head();
        var system = stack.system.head();
        TestTags.release(stack.engine, "v2026.48");
        stack.system.commit("Newer");
        var tip = stack.swapAnArchitecture();

        bump(LLAMA_CPP, null);

        assertThat(Pins.read(stack.definition()).publicCommits()).containsExactly(first, tip, system);
        assertEngineAt(FIRST, first);
    }

    @Test
    void releasesGoByNumberAndOtherTagsAreNone() throws IOException {
        bump(ENGINE, null);
        for (var pair : List.of(
                List.of("v2026.47.1", "v2026.9"),
                List.of("v2026.47.10", "v2026.47.9"),
                List.of("v2026.48", "v2026.47.11"),
                List.of("v2027.01", "v2026.53"))) {
            var newest = TestTags.release(stack.engine, pair.getFirst());
            // Published later, but lower.
            TestTags.release(stack.engine, pair.getLast());
            assertThat(bump(ENGINE, null).subject()).isEqualTo("Bump engine to " + pair.getFirst());
            assertEngineAt(pair.getFirst(), newest);
        }
        for (var other : List.of("v2027.02-rc1", "v2027.02.x", "v20270105", "2027.02", "old/v2027.02", "nightly")) {
            TestTags.release(stack.engine, other);
        }
        stack.engine.commitAside("v2027.03");
        assertThat(bump(ENGINE, null).subject()).isEqualTo("Nothing to move");
    }

    @Test
    void aNewReleaseBringsItsCommitsAndItsGitlinksEvenOffEveryBranch() throws IOException {
        bump(ENGINE, null);
        var first = stack.engine.head();
        var fork = stack.swapAnArchitecture();
        stack.engine.link(LLAMA_CPP, fork).commit("Take heron");
        var second = TestTags.release(stack.engine, "v2026.48");
        stack.engine.resetTo(first);

        assertThat(bump(ENGINE, null).markdown())
                .contains(
                        "## Bump engine to v2026.48, llama.cpp to " + fork.substring(0, 12),
                        "| engine | `v2026.47` at `%s` | `v2026.48` at `%s` |"
                                .formatted(first.substring(0, 12), second.substring(0, 12)),
                        "engine: 2 commits",
                        "`Take heron`",
                        "Added: `heron-moe`");
        assertThat(stack.project.folder.resolve(Pins.FILE))
                .content()
                .contains("tag = \"v2026.48\" # the release\ncommit = \"%s\"\n".formatted(second));
    }

    @Test
    void aSecondTagOnTheSameCommitMovesOnlyTheTag() throws IOException {
        bump(ENGINE, null);
        var commit = TestTags.tag(stack.engine, "v2026.47.1", true);
        assertThat(bump(ENGINE, null).moves()).hasSize(1);
        assertEngineAt("v2026.47.1", commit);
    }

    @Test
    void toTakesAReleaseByItsTagOrItsCommitAndNothingElse() throws IOException {
        var first = stack.engine.head();
        var between = stack.engine.commit("Unreleased");
        var second = TestTags.release(stack.engine, "v2026.48");
        TestTags.release(stack.engine, "v2026.49");
        TestTags.release(stack.engine, "v2026.50-rc1");

        bump(ENGINE, second.substring(0, 9));
        assertEngineAt("v2026.48", second);
        assertThat(bump(ENGINE, " V2026.47").markdown()).contains("moves back by 2 commits");
        for (var other : List.of(between, "v2026.50-rc1", "")) {
            assertThatThrownBy(() -> bump(ENGINE, other)).hasMessageContaining("neither a release's tag nor");
        }
        assertThatThrownBy(() -> bump(ENGINE, "v2026.50")).hasMessageContaining("has no tag v2026.50");
        assertThatThrownBy(() -> bump(LLAMA_CPP, "v2026.48")).hasMessageContaining("tracks the branch main");
        assertEngineAt(FIRST, first);
    }

    @Test
    void aMovedTagIsNamedAndTakenOnlyWhenAskedFor() throws IOException {
        bump(ENGINE, null);
        var first = stack.engine.head();
        var moved = TestTags.release(stack.engine, FIRST);
        var words = "the tag names %s, but the pin is %s".formatted(moved, first);

        assertThat(bump(ENGINE, null).markdown()).contains("Nothing to move", "v2026.47 of engine was moved", words);
        assertEngineAt(FIRST, first);
        assertThatThrownBy(check(EngineKind.HRX)::requirePassed).hasMessageContaining(words);
        assertThat(check(EngineKind.STOCK).findings())
                .filteredOn(one -> one.detail().contains(words))
                .extracting(Finding::verdict)
                .containsExactly(Check.Verdict.WARNING);

        hold("commit = \"%s\"".formatted(first));
        check(EngineKind.HRX).requirePassed();
        assertThat(bump(ENGINE, FIRST).markdown()).contains("Nothing to move", "gated", words);

        stack.project.write(Holds.FILE, "");
        assertThat(bump(ENGINE, FIRST).markdown()).contains(words);
        assertEngineAt(FIRST, moved);
        check(EngineKind.HRX).requirePassed();
    }

    @Test
    void aDeletedTagIsNamedAndLeftOnlyForANewerOne() throws IOException {
        var withdrawn = TestTags.release(stack.engine, "v2026.48");
        bump(ENGINE, null);
        TestTags.delete(stack.engine, "v2026.48");

        assertThat(bump(ENGINE, null).markdown()).contains("Nothing to move", "v2026.48 of engine was deleted");
        assertEngineAt("v2026.48", withdrawn);
        assertThatThrownBy(check(EngineKind.HRX)::requirePassed).hasMessageContaining("was deleted");

        var next = TestTags.release(stack.engine, "v2026.48.1");
        assertThat(bump(ENGINE, null).markdown()).contains("v2026.48 of engine was deleted");
        assertEngineAt("v2026.48.1", next);
    }

    @Test
    void aTagThatIsGoneBeforeItWasRecordedGetsNoCommit() throws IOException {
        var before = HostFolder.read(stack.project.folder);
        TestTags.delete(stack.engine, FIRST);
        TestTags.release(stack.engine, "v2026.44");
        assertThatThrownBy(() -> bump(null, null)).hasMessageContaining("engine has no tag v2026.47");
        assertThat(HostFolder.read(stack.project.folder)).isEqualTo(before);

        var next = TestTags.release(stack.engine, "v2026.48");
        assertThat(bump(null, null).markdown()).contains("v2026.47 of engine was deleted");
        assertEngineAt("v2026.48", next);
    }

    @Test
    void aHoldMayNameTheTagEvenBeforeItHasACommit() throws IOException {
        var first = stack.engine.head();
        TestTags.release(stack.engine, "v2026.48");
        hold("tag = \"v2026.47\"");

        assertThat(bump(null, null).held()).containsExactly(new BumpReport.Held("engine", FIRST, "v2026.48", "gated"));
        assertEngineAt(FIRST, first);
        hold("tag = \"v2026.44\"");
        assertThatThrownBy(() -> bump(null, null)).hasMessageContaining("held at v2026.44, but pinned at v2026.47");
    }

    @Test
    void aSubmoduleWithTagsOfItsOwnDoesNotFollowTheEngine() throws IOException {
        var released = TestTags.release(stack.system, "v1.2");
        stack.project
                .replace(
                        Pins.FILE,
                        stack.system.folder + "\"\nbranch = \"main\"",
                        stack.system.folder + "\"\ntag = \"v1.2\"")
                .commit("Track its tags");
        var next = TestTags.release(stack.system, "v1.10");

        bump(ENGINE, null);
        assertThat(stack.pinned(HRX_SYSTEM)).isEqualTo(released);
        bump(null, null);
        assertThat(stack.pinned(HRX_SYSTEM)).isEqualTo(next);
    }
}
