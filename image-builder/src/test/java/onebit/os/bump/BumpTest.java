package onebit.os.bump;

import static onebit.os.pins.PinName.ENGINE;
import static onebit.os.pins.PinName.HRX_SYSTEM;
import static onebit.os.pins.PinName.LLAMA_CPP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import onebit.os.base.Io;
import onebit.os.engine.Registry;
import onebit.os.engine.StockArchitectures;
import onebit.os.pins.Holds;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.tree.HostFolder;
import org.apache.commons.io.function.IORunnable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class BumpTest extends StackFixture {
    @BeforeEach
    void shareTheCache() {
        stack.cli.env("ONEBIT_OS_CACHE", store.root());
    }

    private BumpReport bumpAll() throws IOException {
        return bump(null, null);
    }

    private void hold(PinName pin) throws IOException {
        stack.project.write(
                Holds.FILE,
                "[pins.\"%s\"]\ncommit = \"%s\"\nreason = \"hangs | the GPU\"\n".formatted(pin, stack.pinned(pin)));
    }

    private void assertChangesNothing(IORunnable action) throws IOException {
        var head = stack.project.head();
        var files = HostFolder.read(stack.project.folder);
        var changed = stack.project.git(git -> git.status().call().getUncommittedChanges());
        action.run();
        assertThat(stack.project.head()).isEqualTo(head);
        assertThat(HostFolder.read(stack.project.folder)).isEqualTo(files);
        assertThat(stack.project.<Set<String>>git(git -> git.status().call().getUncommittedChanges()))
                .isEqualTo(changed);
    }

    @Test
    void oneCommitHoldsThePinAndTheRegistryAndNoneOfTheUsersChanges() throws IOException {
        assertThat(bumpAll().subject()).isEqualTo("Make the hrx registry");
        var from = stack.fork.head();
        var to = stack.swapAnArchitecture();
        stack.project
                .write("staged", "mine")
                .git(git -> git.add().addFilepattern("staged").call());
        stack.project.write("1bit-os.toml", "# edited\n").write("untracked", "mine");

        var body = stack.cli.run("bump", "LLAMA.cpp").succeeded().out();

        assertThat(body)
                .contains(
                        "| llama.cpp | `%s` | `%s` |".formatted(from.substring(0, 12), to.substring(0, 12)),
                        "`Load heron, not otter`",
                        "- Added: `heron-moe`, `HeronForCausalLM`\n- Removed: `otter`, `OtterForCausalLM`, `PupForCausalLM`");
        assertThat(stack.project.lastChanged()).containsExactly(Registry.FILE, Pins.FILE);
        assertThat(stack.project.folder.resolve(Pins.FILE)).content().contains("# My pins.", to + "\" # gated");
        var status = stack.project.git(git -> git.status().call());
        assertThat(status.getAdded()).containsExactly("staged");
        assertThat(status.getUncommittedChanges()).containsExactlyInAnyOrder("staged", "1bit-os.toml");
        assertThat(status.getUntracked()).containsExactly("untracked");
        assertChangesNothing(() -> assertThat(bumpAll().subject()).isEqualTo("Nothing to move"));
    }

    @Test
    void theEnginesGitlinksAreFollowedEvenOffTheirBranch() throws IOException {
        var named = stack.swapAnArchitecture();
        stack.fork.commit("Newer than the engine wants");
        var aside = stack.system.commitAside("pin-6");
        stack.engine.link(LLAMA_CPP, named).link(HRX_SYSTEM, aside).commit("Move both");

        assertThat(bumpAll().moves())
                .extracting(BumpReport.Move::to)
                .containsExactly(stack.engine.head(), named, aside);

        stack.system.commit("Main goes on");
        assertThat(bumpAll().held())
                .singleElement()
                .returns(aside, BumpReport.Held::at)
                .returns(stack.system.head(), BumpReport.Held::offered);
        stack.engine.commit("Leave the gitlinks alone");
        bump(ENGINE, null);
        assertThat(stack.pinned(LLAMA_CPP)).isEqualTo(stack.fork.head());
    }

    @Test
    void theEnginesHoldFileWinsOverItsGitlinkAndTheTip() throws IOException {
        var held = stack.system.commitAside("good");
        stack.engine
                .link(HRX_SYSTEM, stack.system.commit("Bad"))
                .write("config/hrx-system-hold.config", "# hangs\r\n" + held + "\r\n")
                .commit("Hold");
        assertThat(bump(ENGINE, null).markdown()).contains("hrx-system-hold.config holds it");
        assertChangesNothing(() -> assertThat(bump(HRX_SYSTEM, null).held())
                .extracting(BumpReport.Held::offered)
                .containsExactly(stack.system.head()));
        assertThat(stack.pinned(HRX_SYSTEM)).isEqualTo(held);
    }

    @Test
    void ourHoldsAndFollowEngineWinOverTheEngine() throws IOException {
        var fork = stack.fork.head();
        var system = stack.system.head();
        hold(LLAMA_CPP);
        stack.project
                .replace(Pins.FILE, "[\"hrx-system\"]\n", "[\"hrx-system\"]\nfollow-engine = false\n")
                .commit("Go our own way");
        stack.engine
                .link(LLAMA_CPP, stack.swapAnArchitecture())
                .link(HRX_SYSTEM, stack.system.commit("New"))
                .commit("Move both");

        assertThat(bump(ENGINE, null).markdown())
                .contains("| llama.cpp | `%s` | `%s` | hangs \\| the GPU |"
                        .formatted(fork.substring(0, 12), stack.fork.head().substring(0, 12)));
        assertChangesNothing(() -> bump(LLAMA_CPP, stack.fork.head()));
        assertThat(List.of(stack.pinned(LLAMA_CPP), stack.pinned(HRX_SYSTEM))).containsExactly(fork, system);
    }

    @Test
    void toTakesACommitOnTheBranchAndNoOther() throws IOException {
        var first = stack.fork.head();
        var aside = stack.fork.commitAside("unmerged");
        var middle = stack.fork.commit("Middle");
        stack.fork.commit("Tip");
        assertChangesNothing(() ->
                stack.cli.run("bump", "llama.cpp", "--to", aside).failed(2, aside + " is not on the branch main"));
        assertThat(bump(LLAMA_CPP, middle.substring(0, 8).toUpperCase(Locale.ROOT))
                        .moves()
                        .getFirst()
                        .to())
                .isEqualTo(middle);
        assertThat(bump(LLAMA_CPP, first).markdown()).contains("moves back by 1 commit");
        assertThatThrownBy(() -> bump(null, middle)).hasMessageContaining("--to needs a pin");
        stack.cli.run("bump", "lama.cpp").failed(2, "did you mean llama.cpp?");
    }

    @Test
    void aRewrittenBranchIsNamedAsThat() throws IOException {
        var base = stack.fork.head();
        stack.fork.commit("Before the rebase");
        bump(LLAMA_CPP, null);
        stack.fork.resetTo(base);
        stack.fork.commit("After the rebase");
        assertThat(bump(LLAMA_CPP, null).markdown()).contains("was rewritten", "drops 1 commit", "After the rebase");

        stack.fork.resetTo(base);
        stack.fork.commit("Again");
        Io.deleteTree(store.root().resolve("git"));
        assertThat(bump(LLAMA_CPP, null).markdown()).contains("was rewritten");
    }

    @Test
    void aBumpThatFailsChangesNothing() throws IOException {
        var good = stack.fork.head();
        stack.fork.write("src/llama-model.cpp", "// moved\n").commit("Move the table");
        assertChangesNothing(() -> assertThatThrownBy(this::bumpAll).hasMessageContaining("src/llama-model.cpp"));

        stack.fork.resetTo(good);
        stack.swapAnArchitecture();
        var hook = Shared.write(
                stack.project.folder.resolve(".git/hooks/pre-commit"), "#!/bin/sh\necho not today >&2\nexit 1\n");
        assertThat(hook.toFile().setExecutable(true)).isTrue();
        assertChangesNothing(() -> assertThatThrownBy(this::bumpAll).hasMessageContaining("git refused"));

        Files.delete(hook);
        stack.project.replace(Pins.FILE, "My pins", "Edited");
        assertChangesNothing(() -> assertThatThrownBy(this::bumpAll).hasMessageContaining("not committed"));
    }

    @Test
    void outsideARepositoryTheFilesAreWritten() throws IOException {
        Io.deleteTree(stack.project.folder.resolve(".git"));
        var tip = stack.swapAnArchitecture();
        assertThat(bumpAll().commit()).isEmpty();
        assertThat(stack.pinned(LLAMA_CPP)).isEqualTo(tip);
    }

    @Test
    void checkSaysWhatIsNotMadeYetAndWhatWasNotTried() throws IOException {
        stack.engineKeys("private-kernels = \"pinned\"");
        assertThat(stack.cli.run("check").succeeded().out())
                .contains("not made yet", stack.kernels.head() + " can be fetched");
        assertThat(stack.cli.run("check", "--offline", "--json").succeeded().out())
                .contains("NOT_CHECKED")
                .doesNotContain("can be fetched");
    }

    @Test
    void checkNamesEveryMismatchWithBothValues() throws IOException {
        bumpAll();
        hold(LLAMA_CPP);
        var old = stack.fork.head();
        var tip = stack.swapAnArchitecture();
        var absent = "1".repeat(40);
        var version = StockArchitectures.lockedVersion(Shared.PROJECT.lock());
        stack.project
                .replace(Pins.FILE, old, tip)
                .replace(Pins.FILE, stack.system.head(), absent)
                .replace(Registry.FILE, version, "0.1")
                .replace(Holds.FILE, "[pins", "[packages.bash]\nversion = \"1\"\nreason = \"old\"\n[pins")
                .replace("1bit-os.toml", "packages = []", "packages = [\"htop\"]");
        stack.cli
                .run("check")
                .failed(
                        1,
                        "6 faults",
                        "htop was added",
                        "llama.cpp is held at %s, but pinned at %s".formatted(old, tip),
                        "bash is held at 1, but the lock has "
                                + Shared.PROJECT.lock().versions().get("bash"),
                        "from llama.cpp 0.1, but the pin is " + version,
                        "from llama.cpp %s, but the pin is %s".formatted(old, tip),
                        "hrx-system has no commit " + absent);
    }

    @Test
    void aServerThatIsDownIsNoPass() throws IOException {
        try (var server = new FileServer(work)) {
            server.statuses.addAll(Collections.nCopies(9, 503));
            // Longer than anyone waits, so the command gives up at once.
            server.retryAfter = "3600";
            stack.project.replace(Pins.FILE, "../engine", server.address() + "engine.git");
            stack.cli.run("check", "--engine", "hrx").failed(75, "cannot fetch engine");
        }
    }
}
