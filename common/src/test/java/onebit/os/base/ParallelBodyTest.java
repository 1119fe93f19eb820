package onebit.os.base;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import onebit.os.testing.FileServer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ParallelBodyTest {
    private static final ParallelBody.Limits SMALL = new ParallelBody.Limits(2_000, 4, 1_000);

    @TempDir
    Path work;

    private final Random random = new Random(7);
    private FileServer server;
    private byte[] bytes;

    @BeforeEach
    void serve() throws IOException {
        server = new FileServer(work);
        publish(10_500);
    }

    @AfterEach
    void stop() {
        server.close();
    }

    private void publish(int size) throws IOException {
        bytes = new byte[size];
        random.nextBytes(bytes);
        Files.write(work.resolve("file"), bytes);
    }

    private InputStream open(FileServer from, int start) throws IOException {
        var headers = Map.of("Authorization", "Bearer token", "Range", "bytes=" + start + "-");
        return ParallelBody.of(Http.once("GET", from.address().resolve("file"), headers), start, SMALL);
    }

    @Test
    void anySizeFromAnyStartArrivesInOrder() throws IOException {
        for (int round = 0; round < 60; round++) {
            publish(round < 12 ? 1_999 + round / 3 * 1_000 + round % 3 : 1 + random.nextInt(20_000));
            int start = round < 12 ? 0 : random.nextInt(bytes.length);
            try (var in = open(server, start)) {
                assertThat(in.readAllBytes()).isEqualTo(Arrays.copyOfRange(bytes, start, bytes.length));
            }
        }
    }

    @Test
    void rangesGoWhereTheHubRedirectedAndWithoutItsToken() throws IOException {
        try (var hub = new FileServer(work)) {
            hub.redirects.put("/file", server.address() + "file");
            try (var in = open(hub, 0)) {
                assertThat(in.readAllBytes()).isEqualTo(bytes);
            }
            assertThat(hub.requests).hasSize(1);
        }
        assertThat(server.requests).hasSize(11).doesNotHaveDuplicates().contains("/file bytes=10000-10499");
        assertThat(server.authorizations).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"ignores ranges", "limits connections", "has another file"})
    void aServerThatCannotSendRangesSendsAllOnTheFirstConnection(String quirk) throws IOException {
        try (var in = open(server, 0)) {
            switch (quirk) {
                case "ignores ranges" -> server.honoursRanges = false;
                case "limits connections" -> server.statuses.add(429);
                default -> server.headers.put("/file", Map.of("ETag", "\"other\""));
            }
            assertThat(in.readAllBytes()).isEqualTo(bytes);
        }
        assertThat(server.requests).hasSizeLessThanOrEqualTo(1 + SMALL.connections());
    }

    @ParameterizedTest
    @ValueSource(strings = {"expires", "breaks off", "has another file"})
    void aLaterFaultEndsTheStreamAfterRightBytesAndMayBeTriedAgain(String fault) throws IOException {
        var got = new ByteArrayOutputStream();
        try (var in = open(server, 0)) {
            got.write(in.readNBytes(1_500));
            switch (fault) {
                case "expires" -> server.forbidden.add("/file");
                case "breaks off" -> server.cuts.add(300);
                default -> server.headers.put("/file", Map.of("ETag", "\"other\""));
            }
            assertThatThrownBy(() -> in.transferTo(got)).isInstanceOf(HttpFault.Unreachable.class);
        }
        assertThat(got.size()).isBetween(1_500, bytes.length - 1);
        assertThat(bytes).startsWith(got.toByteArray());
    }
}
