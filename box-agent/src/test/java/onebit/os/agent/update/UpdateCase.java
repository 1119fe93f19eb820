package onebit.os.agent.update;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.testing.FakePartitionTables;
import onebit.os.agent.testing.TestBox;
import onebit.os.agent.testing.TestPublisher;
import onebit.os.api.UpdateRequest;
import onebit.os.api.UpdateStatus;
import onebit.os.base.Failure;
import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A box on version 1, and a publisher whom it trusts. */
abstract class UpdateCase {
    static final UpdateRequest.FromChannel UPDATE = new UpdateRequest.FromChannel(false);
    static final String STAGING = "/var/lib/1bit/update/staging";

    TestPublisher publisher;
    TestBox box;

    @BeforeEach
    void boot() throws IOException {
        publisher = new TestPublisher();
        box = publisher.adopt(new TestBox()).boot();
    }

    @AfterEach
    void close() throws IOException {
        box.close();
        publisher.close();
    }

    static Path file(Path release, String ending) {
        return release.resolve(release.getFileName() + "." + ending);
    }

    static UpdateStatus status(TestBox box) {
        return box.call(new UpdateRequest.Status());
    }

    static List<String> stagedFiles(TestBox box) throws IOException {
        var found = new ArrayList<String>();
        for (var folder : List.of(box.path(STAGING), box.path("/var/lib/1bit/update/verified"))) {
            if (Files.exists(folder)) {
                try (var files = Files.walk(folder)) {
                    files.filter(Files::isRegularFile).map(DurableFiles::nameOf).forEach(found::add);
                }
            }
        }
        return found;
    }

    static void assertWaits(TestBox box, String version) throws IOException {
        assertThat(box.loader.fileNames()).containsExactly("1bit-os_1.efi", "1bit-os_" + version + "+2-0.efi");
        assertThat(box.path("/dev/nvme0n1p4")).hasBinaryContent(TestPublisher.contents(version, "verity"));
        assertThat(box.path("/dev/nvme0n1p5")).hasBinaryContent(TestPublisher.contents(version, "root"));
        assertThat(box.path("/efi/EFI/Linux/1bit-os_" + version + "+2-0.efi"))
                .hasBinaryContent(TestPublisher.contents(version, "efi"));
        assertThat(status(box).pending()).contains(version);
    }

    static void assertNothingWaits(TestBox box) throws IOException {
        assertThat(box.loader.fileNames()).containsExactly("1bit-os_1.efi");
        assertThat(box.partitionTables.labels.get(FakePartitionTables.BOOT_DISK))
                .containsExactly("esp", "verity_1", "root_1", "_empty", "_empty", "data");
        assertThat(status(box).pending()).isEmpty();
    }

    /** A refusal changes nothing, and leaves no litter. */
    void assertRefused(ThrowableAssert.ThrowingCallable update, Class<? extends Failure> kind, String... words)
            throws IOException {
        assertThatThrownBy(update).isInstanceOf(kind).hasMessageContainingAll(words);
        assertNothingWaits(box);
        assertThat(stagedFiles(box)).isEmpty();
    }
}
