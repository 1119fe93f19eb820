package onebit.os.bump;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.util.List;
import onebit.os.base.Finding;
import onebit.os.base.Io;
import onebit.os.definition.EngineKind;
import org.junit.jupiter.api.Test;

/** What `check` finds in the pinned source. */
class CheckTest extends StackFixture {
    private List<Finding<Check.Verdict>> ofBuild(EngineKind kind) throws IOException {
        return check(kind).findings().stream()
                .filter(one -> one.subject().equals("build hrx"))
                .toList();
    }

    @Test
    void allThatWouldStopABuildIsNamedAtOnceAndFailsNoStockImage() throws IOException {
        assertThat(ofBuild(EngineKind.HRX)).extracting(Finding::verdict).containsExactly(Check.Verdict.OK);
        stack.engine.git(
                git -> git.rm().addFilepattern("scripts/fetch-rocm-sdk.sh").call());
        stack.engine.write("CMakeLists.txt", """
                cmake_minimum_required(VERSION 3.24)
                if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 99)
                  message(FATAL_ERROR "too old")
                endif()
                """).commit("Break");
        stack.system
                .write("CMakeLists.txt", "cmake_minimum_required(VERSION 99.1...99.4)\n")
                .commit("Ask for more");
        stack.fork.write("src/llama-model.cpp", "// moved\n").commit("Move the table");
        stack.pinHeads();

        assertThatThrownBy(check(EngineKind.HRX)::requirePassed)
                .hasMessageContainingAll(
                        "4 faults",
                        "has no scripts/fetch-rocm-sdk.sh",
                        "engine at %s needs g++ 99, and the lock has".formatted(stack.engine.head()),
                        "hrx-system at %s needs cmake 99.1, and".formatted(stack.system.head()),
                        "lacks the table of architectures");
        check(EngineKind.STOCK).requirePassed();
        assertThat(ofBuild(EngineKind.STOCK)).hasSize(4).allMatch(one -> one.verdict() == Check.Verdict.WARNING);
        assertThat(store.root().resolve("downloads")).doesNotExist();
        assertThat(store.root().resolve("toolchains")).doesNotExist();
    }

    @Test
    void aTarballThatIsNotTheOneNamedIsFound() throws IOException {
        stack.engineKeys("tarball = \"engine.tar.zst\"\nsha256 = \"%s\"".formatted("0".repeat(64)));
        assertThatThrownBy(check(EngineKind.HRX)::requirePassed).hasMessageContaining("there is no file");
        stack.project.write("engine.tar.zst", "other");
        assertThatThrownBy(check(EngineKind.HRX)::requirePassed).hasMessageContaining("but the definition says 000");
    }

    @Test
    void aStockImagePassesWithoutAccessAndIsToldWhatWasNotChecked() throws IOException {
        Io.deleteTree(stack.engine.folder);
        var check = check(EngineKind.STOCK);
        check.requirePassed();
        assertThat(check.findings())
                .extracting(Finding::subject, Finding::verdict)
                .contains(
                        tuple("pin engine", Check.Verdict.NOT_CHECKED),
                        tuple("pin llama.cpp", Check.Verdict.OK),
                        tuple("build hrx", Check.Verdict.NOT_CHECKED));
        assertThatThrownBy(check(EngineKind.HRX)::requirePassed).hasMessageContaining("cannot fetch engine");
    }
}
