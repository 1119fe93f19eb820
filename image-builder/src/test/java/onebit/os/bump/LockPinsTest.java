package onebit.os.bump;

import static onebit.os.pins.PinName.ENGINE;
import static onebit.os.pins.PinName.LLAMA_CPP;
import static onebit.os.testing.TestTags.FIRST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.definition.EngineKind;
import onebit.os.engine.BuildContext;
import onebit.os.engine.Engine;
import onebit.os.engine.Registry;
import onebit.os.engine.SourceOverrides;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.Pins;
import onebit.os.testing.Shared;
import onebit.os.testing.TestTags;
import onebit.os.tree.HostFolder;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What `lock` records beside the Debian packages, and what the other commands say until it has. */
@Tag("slow")
class LockPinsTest extends StackFixture {
    @BeforeEach
    void trackTags() throws IOException {
        TestTags.track(stack);
    }

    private EngineLocker locker() {
        return new EngineLocker(stack.definition(), store, Shared.MIRROR);
    }

    @Test
    void lockRecordsTheTagsCommitAndWhatThatNamesAndMovesNothing() throws IOException {
        var fork = stack.fork.head();
        var held = stack.system.commitAside("pin-6");
        stack.engine.write("config/hrx-system-hold.config", "# why\n" + held + "\n");
        var engine = TestTags.release(stack.engine, FIRST);
        stack.engine.link(LLAMA_CPP, stack.swapAnArchitecture());
        TestTags.release(stack.engine, "v2026.48");
        var unrecorded = HostFolder.read(stack.project.folder);

        var waiting = "has no commit yet for engine v2026.47, llama.cpp, hrx-system";
        assertThat(stack.cli.run("check").succeeded().out()).contains("not checked", waiting);
        stack.cli.run("check", "--engine", "hrx").failed(1, waiting, "1bit-os lock pins");
        stack.cli.run("build", "--engine", "hrx").failed(2, waiting, "1bit-os lock pins");
        stack.cli.run("lock", "debian", "--as-of", Shared.AS_OF).succeeded();
        assertThat(HostFolder.read(stack.project.folder).find("/" + Pins.FILE))
                .isEqualTo(unrecorded.find("/" + Pins.FILE));

        // The definition is a stock one, for which nothing is compiled.
        assertThat(stack.cli.run("lock", "--as-of", Shared.AS_OF).succeeded().out())
                .contains("engine is at %s, which its tag v2026.47 names".formatted(engine));
        assertThat(Pins.read(stack.definition()).publicCommits()).containsExactly(engine, fork, held);
        assertThat(stack.project.folder.resolve(BuildRecord.FILE)).doesNotExist();

        TestTags.release(stack.engine, FIRST);
        locker().lockPins();
        assertThat(stack.pinned(ENGINE)).isEqualTo(engine);
        assertThat(Registry.read(Registry.fileOf(stack.definition())).partFrom(EngineKind.HRX, fork))
                .isPresent();
    }

    @Test
    void aCommitThatThePinHasAlreadyStaysAndIsNamedIfTheEngineWantsAnother() throws IOException {
        var named = stack.fork.head();
        var own = stack.swapAnArchitecture();
        stack.project.replace(Pins.FILE, "[\"llama.cpp\"]\n", "[\"llama.cpp\"]\ncommit = \"%s\"\n".formatted(own));
        assertThat(String.join("\n", locker().lockPins()))
                .contains("llama.cpp stays at %s, though the engine names %s".formatted(own, named));
        assertThat(stack.pinned(LLAMA_CPP)).isEqualTo(own);
    }

    @Test
    void withoutAccessOnlyADefinitionThatNeedsThePinsFails() throws IOException {
        Io.deleteTree(stack.engine.folder);
        var before = HostFolder.read(stack.project.folder);
        assertThat(String.join("\n", locker().lockWhatIsMissing()))
                .contains("were not recorded: cannot fetch engine", "lock debian");
        assertThatThrownBy(locker()::lockPins).hasMessageContaining("cannot fetch engine");
        assertThat(HostFolder.read(stack.project.folder)).isEqualTo(before);

        Files.delete(stack.project.folder.resolve(Pins.FILE));
        assertThat(locker().lockWhatIsMissing()).isEmpty();
        stack.engineKeys("");
        assertThatThrownBy(locker()::lockWhatIsMissing).hasMessageContaining("there are no pins");
    }

    @Test
    void aServerThatNeverAnswersIsGivenUp() throws IOException {
        try (var silent = new ServerSocket(0, 9, InetAddress.ofLiteral("127.0.0.1"))) {
            stack.project.replace(
                    Pins.FILE,
                    stack.engine.folder.toString(),
                    "http://127.0.0.1:%d/engine.git".formatted(silent.getLocalPort()));
            assertThat(locker().lockWhatIsMissing().getFirst()).contains("were not recorded", "no answer in 10 s");
        }
    }

    @Test
    void anEngineWithoutAGitlinkRecordsNothing() throws IOException {
        stack.project.replace(Pins.FILE, stack.engine.folder.toString(), stack.kernels.folder.toString());
        TestTags.tag(stack.kernels, FIRST, false);
        var before = HostFolder.read(stack.project.folder);
        assertThatThrownBy(locker()::lockPins).hasMessageContaining("has no gitlink third_party/llama.cpp");
        assertThat(HostFolder.read(stack.project.folder)).isEqualTo(before);
    }

    @Test
    void aBuildNeedsTheRecordOfItsPinsAndWritesNothingInTheProject() throws IOException {
        stack.engineKeys("");
        var hrx = Engine.of(EngineKind.HRX);
        var context = new BuildContext(stack.definition(), Shared.STORE, Shared.PACKAGES, false);
        var locker = new EngineLocker(stack.definition(), Shared.STORE, Shared.MIRROR);
        var record = stack.project.folder.resolve(BuildRecord.FILE);
        locker.lockPins();
        assertThatThrownBy(() -> hrx.prepare(context, SourceOverrides.NONE))
                .hasMessageContaining("engine.lock is missing");

        assertThat(locker.lockWhatIsMissing()).singleElement().asString().contains("the hashes of", "toolchain");
        // As the first version wrote it, and with no registry, which a build can do without.
        var text = Files.readString(record).replace("`1bit-os lock engine`", "`1bit-os build`");
        Files.writeString(record, text);
        Files.delete(Registry.fileOf(stack.definition()));
        var locked = HostFolder.read(stack.project.folder);
        hrx.prepare(context, SourceOverrides.NONE);
        assertThat(locker.lockBuilds()).isEmpty();
        assertThat(HostFolder.read(stack.project.folder)).isEqualTo(locked);

        var hash = BuildRecord.read(stack.definition()).hashes().get(BuildRecord.TOOLCHAIN);
        Files.writeString(record, text.replace(hash.hex(), "0".repeat(64)));
        assertThatThrownBy(() -> hrx.prepare(context, SourceOverrides.NONE))
                .hasMessageContaining("and the record says 000");
        assertThatThrownBy(locker::lockBuilds).hasMessageContaining("and the record says 000");

        Files.writeString(record, text);
        stack.project.replace(Pins.FILE, stack.fork.head(), stack.swapAnArchitecture());
        assertThatThrownBy(() -> hrx.prepare(context, SourceOverrides.NONE))
                .hasMessageContaining("engine.lock is stale");
    }

    @Test
    void aDownloadThatTheRecordLacksIsRefused() {
        var record = new BuildRecord(work, List.of(), new TreeMap<>(Map.of("toolchain", new Sha256("0".repeat(64)))));
        assertThatThrownBy(() -> record.requireCovers(Set.of("toolchain", "_deps/json-src")))
                .hasMessageEndingWith("it has no hash of _deps/json-src");
    }
}
