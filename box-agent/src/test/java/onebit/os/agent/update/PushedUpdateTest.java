package onebit.os.agent.update;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.agent.testing.TestPublisher;
import onebit.os.api.UpdateRequest;
import onebit.os.api.UpdateRequest.State;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.disk.Layout;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class PushedUpdateTest extends UpdateCase {
    private static final String[] WHOLE = {"verity", "root", "efi"};

    /** As the first version's operator does it: files with cat, and then the script. */
    private int narrowPath(Path release, String version, String... endings) throws IOException {
        var staging = Files.createDirectories(box.path(STAGING));
        for (var file : Stream.concat(
                        Stream.of(Checksums.NAME, Checksums.SIGNATURE).map(release::resolve),
                        Stream.of(endings).map(ending -> file(release, ending)))
                .toList()) {
            Files.copy(file, staging.resolve(file.getFileName()), StandardCopyOption.REPLACE_EXISTING);
        }
        var nowhere = new PrintStream(OutputStream.nullOutputStream(), true, UTF_8);
        try {
            return new UpdateCommands(box::call, nowhere, nowhere).update(List.of(version));
        } catch (Failure e) {
            return e.exitStatus();
        }
    }

    @Test
    void theNarrowPathKeepsItsExitStatuses() throws IOException {
        var release = publisher.make(TestPublisher.name("2"), "1");
        assertThat(narrowPath(publisher.make(TestPublisher.name("0")), "0")).isEqualTo(3);
        assertThat(narrowPath(publisher.make(TestPublisher.name("1")), "1")).isZero();
        assertThat(narrowPath(release, "3")).isEqualTo(1);
        assertThat(narrowPath(release, "../2")).isEqualTo(2);
        box.write("/var/lib/1bit/update/refused/2", "on request");
        assertThat(narrowPath(release, "2")).isEqualTo(2);
        Files.delete(box.path("/var/lib/1bit/update/refused/2"));
        assertThat(narrowPath(release, "2", "efi.from-1.zst")).isEqualTo(4);
        assertNothingWaits(box);

        assertThat(narrowPath(release, "2", WHOLE)).isZero();
        assertWaits(box, "2");
        assertThat(stagedFiles(box)).isEmpty();
        assertThat(publisher.server.requests).isEmpty();
        box.boot();
        assertThat(narrowPath(publisher.make(TestPublisher.name("3")), "3")).isEqualTo(75);
    }

    @Test
    void onlyThePartWhosePatchFailsIsAskedFor() throws IOException {
        Files.writeString(file(publisher.make(TestPublisher.name("2"), "1"), "root.from-1.zst"), "damaged");
        var result = publisher.push(box, "2", "verity.from-1.zst", "root.from-1.zst", "efi.from-1.zst");
        assertThat(result.missing()).containsExactly("1bit-os_stock_2.root");

        assertThat(publisher.push(box, "2", "root").state()).isEqualTo(State.WAITING);
        assertWaits(box, "2");
    }

    @Test
    void aDamagedFileIsAskedForAgain() throws IOException {
        Files.writeString(file(publisher.make(TestPublisher.name("2")), "root"), "cut sho");
        assertThat(publisher.push(box, "2", WHOLE).text())
                .contains("1bit-os_stock_2.root", "does not match the signed checksums");
        assertNothingWaits(box);
    }

    @Test
    void whatIsNotOursLeavesTheBoxUntouched() throws IOException {
        for (var other : List.of(new ReleaseName("other", "stock", "2"), new ReleaseName("1bit-os", "hrx", "2"))) {
            assertThat(narrowPath(publisher.make(other), "2", WHOLE)).isEqualTo(1);
            assertThat(box.agent.jobs.list().getLast().detail())
                    .contains("is not version 2 of 1bit-os with the stock engine");
        }
        publisher.key = TestPublisher.SPARE_KEY.get();
        publisher.make(TestPublisher.name("2"));
        assertRefused(() -> publisher.push(box, "2", WHOLE), Failed.class, "no valid signature");
        assertRefused(() -> box.call(new UpdateRequest.FromStaging("2")), Failed.class, "holds no SHA256SUMS");
        assertRefused(() -> new UpdateRequest.Put("../pending", 1), BadInput.class, "release's file");
        assertRefused(
                () -> box.call(new UpdateRequest.Put("root", 200L << 30)), Failed.class, "the update needs 200.1 GiB");
    }

    @Test
    void aPartThatIsTooLargeForItsSlotIsRefusedBeforeTheSlotIsEmptied() throws IOException {
        publisher.publish("2");
        box.call(UPDATE);
        var release = publisher.make(TestPublisher.name("3"));
        try (var verity = FileChannel.open(file(release, "verity"), StandardOpenOption.WRITE)) {
            verity.write(ByteBuffer.allocate(1), Layout.VERITY_SIZE);
        }
        publisher.sign(release);

        assertThat(narrowPath(release, "3", WHOLE)).isEqualTo(1);
        assertThat(box.agent.jobs.list().getLast().detail()).contains("its partition has room for 64.0 MiB");
        assertWaits(box, "2");
    }

    @Test
    void aPushedVersionGivesWayOnlyToANewerOne() throws IOException {
        publisher.make(TestPublisher.name("3"));
        publisher.push(box, "3", WHOLE);
        publisher.publish("2");
        TestPublisher.runTimer(box);
        publisher.withdraw();
        TestPublisher.runTimer(box);
        assertWaits(box, "3");

        publisher.publish("4");
        TestPublisher.runTimer(box);
        assertWaits(box, "4");
    }
}
