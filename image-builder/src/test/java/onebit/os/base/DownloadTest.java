package onebit.os.base;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import onebit.os.testing.FileServer;
import onebit.os.testing.RandomTrees;
import onebit.os.testing.Shared;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DownloadTest {
    private static final byte[] BYTES = RandomTrees.bytes(new Random(5), 300_000);

    @TempDir
    Path work;

    private final SimulatedTime time = new SimulatedTime();
    private final List<String> notices = new CopyOnWriteArrayList<>();
    private final Retries retries = new Retries(time, notices::add);
    private FileServer server;
    private Path target;

    /** Passes only when someone sleeps. */
    private static final class SimulatedTime implements Retries.Time {
        private final AtomicLong now = new AtomicLong();

        @Override
        public long now() {
            return now.get();
        }

        @Override
        public void sleepUntil(long time) {
            now.accumulateAndGet(time, Math::max);
        }

        Duration elapsed() {
            return Duration.ofMillis(now());
        }
    }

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
        new Download("the file", BYTES.length, Sha256.of(BYTES), sources)
                .saveTo(target, Progress.Meter.NONE, Optional.of("lock again"), retries);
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
        server.cuts.add(70_000);
        server.cuts.addAll(Collections.nCopies(100, 0));
        assertThatThrownBy(() -> download("file")).isInstanceOf(TryLater.class);
        assertThat(target).doesNotExist();
        server.cuts.clear();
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
    void startsAgainWhenTheKeptPartOfAFileOfUnknownSizeIsTooLong() throws IOException {
        Shared.write(work.resolve("cache/file.part"), "x".repeat(BYTES.length + 1));
        new Download(
                        "the file",
                        Download.UNKNOWN_SIZE,
                        Sha256.of(BYTES),
                        List.of(server.address().resolve("file")))
                .saveTo(target, Progress.Meter.NONE);
        assertThat(target).hasBinaryContent(BYTES);
    }

    @Test
    void progressStartsThePatienceAnew() throws IOException {
        // Each round stalls for two minutes or so, and all together for far more than the patience.
        for (int round = 0; round < 6; round++) {
            server.cuts.add(10_000);
            server.cuts.addAll(Collections.nCopies(8, 0));
        }
        download("file");
        assertThat(time.elapsed()).isGreaterThan(Retries.PATIENCE.multipliedBy(2));
    }

    @Test
    void theSameBytesAgainAreNoProgress() {
        server.honoursRanges = false;
        server.cuts.addAll(Collections.nCopies(100, 100_000));
        assertThatThrownBy(() -> download("file")).isInstanceOf(TryLater.class);
    }

    @ParameterizedTest
    @ValueSource(ints = {429, 500, 502, 503})
    void aBusyServerIsGivenMinutesAndFewRequests(int status) {
        server.statuses.addAll(Collections.nCopies(100, status));
        assertThatThrownBy(() -> download("file")).isInstanceOf(TryLater.class).hasMessageContaining("HTTP " + status);
        assertThat(time.elapsed()).isBetween(Duration.ofMinutes(3), Retries.PATIENCE);
        assertThat(server.requests).hasSizeBetween(8, 13);
        assertThat(notices).isNotEmpty().allMatch(notice -> notice.contains("HTTP " + status + "; trying again in"));
    }

    @Test
    void sixThreadsShareOnePauseEvenWhenTheServerAsksForNone() {
        server.statuses.addAll(Collections.nCopies(1000, 429));
        server.retryAfter = "0";
        var download = new Download(
                "the file",
                BYTES.length,
                Sha256.of(BYTES),
                List.of(server.address().resolve("file")));
        var threads = IntStream.range(0, 6)
                .mapToObj(number -> Task.start(() -> catchThrowable(() -> download.saveTo(
                        work.resolve("copy" + number), Progress.Meter.NONE, Optional.empty(), retries))))
                .toList();
        assertThat(threads).allSatisfy(thread -> assertThat(thread.await()).isInstanceOf(TryLater.class));
        // One each at first, and then one for each pause. Six threads that backed off alone would make about 70.
        assertThat(server.requests).hasSizeLessThan(30);
    }

    @Test
    void retryAfterIsWaitedOutInSecondsOrAsADate() throws IOException {
        var inTwoMinutes = DateTimeFormatter.RFC_1123_DATE_TIME.format(
                ZonedDateTime.now(ZoneOffset.UTC).plusMinutes(2));
        for (var value : List.of("100", inTwoMinutes)) {
            var before = time.elapsed();
            server.statuses.add(503);
            server.retryAfter = value;
            download("file");
            assertThat(time.elapsed().minus(before)).isBetween(Duration.ofSeconds(60), Duration.ofSeconds(120));
            Files.delete(target);
        }
        assertThat(server.requests).hasSize(4);
    }

    @ParameterizedTest
    @ValueSource(strings = {"3600", "99999999999999999999"})
    void aPauseBeyondThePatienceIsNotWaitedFor(String seconds) {
        server.statuses.addAll(Collections.nCopies(100, 503));
        server.retryAfter = seconds;
        assertThatThrownBy(() -> download("file")).isInstanceOf(TryLater.class);
        assertThat(time.elapsed()).isLessThan(Duration.ofSeconds(2));
    }

    @Test
    void aRefusedConnectionCostsASecond() {
        assertThatThrownBy(() -> download("http://127.0.0.1:1/file"))
                .isInstanceOf(TryLater.class)
                .hasMessageContaining("Connection refused");
        assertThat(time.elapsed()).isLessThan(Duration.ofSeconds(2));
    }

    @Test
    void oneHiccupDoesNotSendADownloadToTheNextSourceButAnOutageDoes() throws IOException {
        try (var second = new FileServer(work)) {
            server.statuses.add(503);
            download("file", second.address() + "file");
            assertThat(second.requests).isEmpty();
            Files.delete(target);
            server.statuses.addAll(Collections.nCopies(100, 503));
            download("file", second.address() + "file");
            assertThat(time.elapsed()).isLessThan(Duration.ofSeconds(10));
        }
    }

    @Test
    void aHostThatDropsPacketsIsRememberedAndLaterTriedAgain() throws IOException {
        var dead = URI.create("http://127.0.0.1:1/");
        var asked = new ArrayList<URI>();
        Retries.Transfer<URI> transfer = (source, _) -> {
            asked.add(source);
            if (source.equals(dead)) {
                time.sleepUntil(time.now() + 10_000);
                throw new HttpFault.Unreachable("timed out", new SocketTimeoutException());
            }
            return source;
        };
        for (int file = 0; file < 245; file++) {
            assertThat(retries.first(List.of(dead, server.address()), transfer)).isEqualTo(server.address());
        }
        assertThat(asked).containsOnlyOnce(dead);
        time.sleepUntil(time.now() + 60_000);
        retries.first(List.of(dead, server.address()), transfer);
        assertThat(asked).filteredOn(dead::equals).hasSize(2);
    }

    @Test
    void aNewTaskAsksAHostThatWasDownButKeepsAPauseThatItAskedFor() throws IOException {
        assertThatThrownBy(() -> retries.call(server.address(), () -> {
                    time.sleepUntil(time.now() + 10_000);
                    throw new HttpFault.Unreachable("timed out", new SocketTimeoutException());
                }))
                .hasMessageContaining("timed out");
        assertThatThrownBy(() -> download("file")).isInstanceOf(TryLater.class);
        retries.forgetFaults();
        download("file");

        Files.delete(target);
        server.retryAfter = "3600";
        server.statuses.add(429);
        assertThatThrownBy(() -> download("file")).isInstanceOf(TryLater.class);
        retries.forgetFaults();
        assertThatThrownBy(() -> download("file")).hasMessageContaining("429");
    }

    @Test
    void aBlockIsNamedWithTheWaysRoundAndAskedOnce() throws IOException {
        try (var archive = new FileServer(work)) {
            archive.statuses.addAll(Collections.nCopies(100, 509));
            for (int file = 0; file < 3; file++) {
                assertThatThrownBy(() -> download("missing", archive.address() + "a", archive.address() + "b"))
                        .hasMessageContainingAll("HTTP 404", "HTTP 509", "blocks this network")
                        .isInstanceOfSatisfying(
                                Failed.class,
                                failure -> assertThat(failure.fix())
                                        .contains("lock again", "https_proxy")
                                        .doesNotContain("run the command again"));
            }
            assertThat(archive.requests).hasSize(1);
        }
    }

    @Test
    void redirectsAndMissesKeepTheirConnection() throws IOException {
        server.redirects.put("/moved", "/file");
        for (int file = 0; file < 10; file++) {
            download("missing", "moved");
            Files.delete(target);
        }
        assertThat(server.connections).hasSize(1);
    }

    @Test
    void aRedirectLoopEnds() {
        server.redirects.put("/loop", "/loop");
        assertThatThrownBy(() -> download("loop"))
                .isInstanceOf(Failed.class)
                .hasMessageContaining("too many redirects");
    }

    @Test
    void aLocalFileIsASourceAndIsCheckedToo() throws IOException {
        download(Stream.of("missing", "wrong", "file")
                .map(name -> work.resolve(name).toUri().toString())
                .toArray(String[]::new));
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
