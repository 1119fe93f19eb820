package onebit.os.base;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import onebit.os.testing.FileServer;
import onebit.os.testing.RandomTrees;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DownloadTest {
    private static final byte[] BYTES = RandomTrees.bytes(new Random(5), 300_000);

    @TempDir
    Path work;

    private FileServer server;
    private Path target;

    @BeforeEach
    void serve() throws IOException {
        Files.write(work.resolve("file"), BYTES);
        Files.writeString(work.resolve("wrong"), "something else");
        server = new FileServer(work);
        target = work.resolve("cache/file");
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private void download(String... names) throws IOException {
        var sources = Stream.of(names).map(server.address()::resolve).toList();
        new Download("the file", BYTES.length, Sha256.of(BYTES), sources).saveTo(target, Progress.Meter.NONE);
        assertThat(target).hasBinaryContent(BYTES);
    }

    @Test
    void goesOnWhereAConnectionBrokeOff() throws IOException {
        server.cuts.addAll(List.of(100_000, 50_000));
        download("file");
        assertThat(server.requests).containsExactly("/file", "/file bytes=100000-", "/file bytes=150000-");
    }

    @Test
    void goesOnWhereAnEarlierRunStopped() throws IOException {
        server.cuts.addAll(List.of(70_000, 0, 0));
        assertThatThrownBy(() -> download("file")).isInstanceOf(TryLater.class);
        assertThat(target).doesNotExist();
        download("file");
        assertThat(server.requests.getLast()).isEqualTo("/file bytes=70000-");
    }

    @Test
    void startsAgainWhenTheServerIgnoresRanges() throws IOException {
        server.honoursRanges = false;
        server.cuts.add(100_000);
        download("file");
    }

    @Test
    void startsAgainWhenTheKeptPartIsWrong() throws IOException {
        Shared.write(work.resolve("cache/file.part"), "damaged");
        download("file");
    }

    @Test
    void triesAgainAfterAServerError() throws IOException {
        server.statuses.addAll(List.of(503, 429));
        download("file");
    }

    @Test
    void waitsOutARateLimitThatOutlastsTheUsualTries() throws IOException {
        server.statuses.addAll(List.of(429, 429, 429, 429));
        server.retryAfter = "0";
        download("file");
    }

    @Test
    void aLoginInTheAddressIsSentAndNeverShown() {
        var address = URI.create(server.address().toString().replace("//", "//me:p%40ss@") + "missing");
        assertThatThrownBy(() -> Http.small(address, 1, Map.of()))
                .hasMessageContaining("404")
                .hasMessageNotContaining("me:");
        assertThat(server.authorizations).containsExactly("Basic bWU6cEBzcw==");
    }

    @Test
    void goesOnToTheSourceThatHasTheRightBytes() throws IOException {
        download("missing", "wrong", "file");
        assertThat(server.requests).containsExactly("/missing", "/wrong", "/file");
    }

    @Test
    void aWrongHashNamesBothAndKeepsNothing() {
        assertThatThrownBy(() -> download("wrong"))
                .isInstanceOf(Failed.class)
                .hasMessageContainingAll(
                        Sha256.of(BYTES).hex(),
                        Sha256.of("something else".getBytes(UTF_8)).hex());
        assertThat(target).doesNotExist();
    }

    @Test
    void aDamagedCopyIsReplacedAndAWholeOneIsNot() throws IOException {
        Shared.write(target, "damaged");
        download("file");
        download("file");
        assertThat(server.requests).hasSize(1);
    }
}
