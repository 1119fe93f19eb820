package onebit.os.agent.machine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.base.IoErrors;
import org.apache.commons.io.function.IOConsumer;
import org.junit.jupiter.api.Test;

/** Also shows that the test box's power cuts can tell a safe write from an unsafe one. */
class DurableFilesTest {
    private static final String FILE = "/var/lib/1bit/value";

    private static Mishap replacing(IOConsumer<Path> writer) {
        return new Mishap(
                box -> box.boot().write(FILE, "old"),
                box -> {
                    try {
                        writer.accept(box.machine.path(FILE));
                    } catch (IOException e) {
                        throw IoErrors.asFailure(e);
                    }
                },
                (box, told) -> assertThat(Files.readString(box.path(FILE)))
                        .isIn(
                                switch (told) {
                                    case DONE -> List.of("new");
                                    case FAILED -> List.of("old");
                                    case NOTHING -> List.of("old", "new");
                                }));
    }

    @Test
    void aFileIsOldOrNewWhateverHappens() throws IOException {
        replacing(file -> DurableFiles.write(file, "new", DurableFiles.PRIVATE)).atEveryStep();
    }

    @Test
    void aPlainWriteIsFoundOut() {
        var plain = replacing(file -> Files.writeString(file, "new"));
        assertThatThrownBy(plain::cutThePower).hasMessageContaining("a power cut");
        assertThatThrownBy(plain::fillTheDisk).hasMessageContaining("a full disk");
    }

    @Test
    void aRenameWithoutAFlushIsFoundOut() {
        var unflushed =
                replacing(file -> DurableFiles.rename(Files.writeString(file.resolveSibling("new"), "new"), file));
        assertThatThrownBy(unflushed::cutThePower).hasMessageContaining("a power cut");
    }

    @Test
    void aLinkIsReplaced() throws IOException {
        try (var box = new TestBox().boot()) {
            DurableFiles.link(box.machine.state("model"), "models/a");
            DurableFiles.link(box.machine.state("model"), "models/b");
            assertThat(Files.readSymbolicLink(box.machine.state("model")).toString())
                    .isEqualTo("models/b");
        }
    }
}
