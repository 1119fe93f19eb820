package onebit.os.agent.accounts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import onebit.os.agent.accounts.UsageFiles.Subject;
import onebit.os.agent.machine.RealTime;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.UsageRequest;
import onebit.os.api.UsageRequest.Column;
import onebit.os.api.UsageRequest.Row;
import onebit.os.base.BadInput;
import onebit.os.base.Task;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The gateway's log writes, and the agent's `usage` reads. */
class UsageTest {
    private static final String FOLDER = "/" + UsageFiles.FOLDER;
    private static final String TODAY = FOLDER + "/2027-01-04";

    private final TestBox box = new TestBox().boot();

    UsageTest() throws IOException {}

    @AfterEach
    void stop() throws IOException {
        box.close();
    }

    private static Accounts.Finished request(String key, String model, int status) {
        return new Accounts.Finished(key, model, "/v1/completions", status, 10, 3, Optional.empty(), Duration.ZERO);
    }

    private UsageLog log() {
        return new UsageLog(box.machine.root(), box.time);
    }

    private static List<Row> usage(TestBox box, int days, Column... by) {
        return box.call(new UsageRequest(Optional.of(days), Optional.of(List.of(by))));
    }

    @Test
    void itAddsUpByDayKeyAndModelAcrossRestarts() throws IOException {
        var log = log();
        log.add(request("ann", "coder", 200));
        box.time.sleep(Duration.ofHours(12));
        log.add(request("ann", "coder", 200));
        log.add(request("bob", "by hand", 200));
        log.close();
        log = log();
        log.add(request("ann", "coder", 499));
        log.close();

        assertThat(box.boot().call(new UsageRequest(Optional.empty(), Optional.empty())))
                .containsExactly(
                        new Row(Optional.of("2027-01-04"), Optional.of("ann"), Optional.of("coder"), 1, 0, 10, 3),
                        new Row(Optional.of("2027-01-05"), Optional.of("ann"), Optional.of("coder"), 2, 1, 20, 6),
                        new Row(Optional.of("2027-01-05"), Optional.of("bob"), Optional.of("by?hand"), 1, 0, 10, 3));
        assertThat(usage(box, 2, Column.KEY))
                .extracting(row -> row.key().orElseThrow(), Row::requests, Row::day)
                .containsExactly(tuple("ann", 3L, Optional.empty()), tuple("bob", 1L, Optional.empty()));
        assertThat(usage(box, 1)).extracting(Row::requests).containsExactly(3L);
        assertThatThrownBy(() -> usage(box, 0)).isInstanceOf(BadInput.class);
    }

    @Test
    void noRequestIsLostAmongManyThreads() throws IOException {
        var log = log();
        Task.awaitAll(IntStream.range(0, 8)
                .mapToObj(_ -> Task.start(() -> {
                    for (int n = 0; n < 2000; n++) {
                        log.add(request("key" + n % 3, "coder", 200));
                        if (n % 100 == 0) {
                            log.store();
                        }
                    }
                    return true;
                }))
                .toList());
        log.close();
        assertThat(usage(box, 1)).extracting(Row::requests, Row::inputTokens).containsExactly(tuple(16_000L, 160_000L));
    }

    @Test
    void itIsStoredWithoutAnOrderlyEnd() throws IOException {
        var log = log();
        log.add(request("ann", "coder", 200));
        assertThat(new RealTime()
                        .await(Duration.ofMinutes(1), () -> !usage(box, 1).isEmpty()))
                .isTrue();
        log.close();
    }

    @Test
    void aFullDiskOnlyDelaysIt() throws IOException {
        var log = log();
        log.add(request("ann", "coder", 200));
        log.store();
        box.power.fillAfter(0);
        log.add(request("ann", "coder", 200));
        assertThatThrownBy(log::store).hasMessageContaining("No space");
        box.time.sleep(Duration.ofDays(1));
        log.add(request("ann", "coder", 200));
        assertThatThrownBy(log::store).hasMessageContaining("No space");
        box.power.makeRoom();
        log.close();
        assertThat(usage(box, 2, Column.DAY)).extracting(Row::requests).containsExactly(2L, 1L);
    }

    @Test
    void aPowerCutLosesOnlyTheLatestAndCountsNothingTwice() throws IOException {
        var one = Map.of(new Subject("ann", "coder"), new UsageCount(1, 0, 10, 3));
        new Mishap(
                        box -> {
                            box.write(TODAY, "ann coder 5 0 50 15\n");
                            box.boot();
                        },
                        box -> {
                            var day = new UsageDay(box.machine.path(TODAY));
                            day.add(one);
                            day.add(one);
                            day.sumUp();
                        },
                        (box, told) -> assertThat(usage(box, 1).getFirst().requests())
                                .isBetween(told == Mishap.Told.DONE ? 7L : 5L, 7L))
                .cutThePower();
    }

    @Test
    void aTornLineIsDroppedAndSpoilsNoLaterOne() throws IOException {
        box.write(TODAY, "ann coder 1 0 10 3\n\0\0\0 0 10 3\nann coder 1 0 10 3");
        var log = log();
        log.add(request("ann", "coder", 200));
        log.close();
        assertThat(box.path(TODAY)).hasContent("ann coder 2 0 20 6");
    }

    @Test
    void theFilesStaySmallAndFew() throws IOException {
        for (int back = 1; back <= UsageRequest.MOST_DAYS + 5; back++) {
            box.write(FOLDER + "/" + LocalDate.of(2027, 1, 4).minusDays(back), "ann coder 1 0 0 0\n");
        }
        var log = log();
        for (int n = 0; n < 1000; n++) {
            log.add(request("ann", "m".repeat(128), 200));
            log.store();
        }
        log.close();
        assertThat(Files.size(box.path(TODAY))).isLessThan(UsageDay.MOST_APPENDED);
        assertThat(UsageFiles.days(box.path("/"))).hasSize(UsageRequest.MOST_DAYS + 1);
        assertThat(usage(box, UsageRequest.MOST_DAYS)).extracting(Row::requests).containsExactly(1399L);
    }

    @Test
    void tooManyRowsAreRefusedButCanBeAddedUp() throws IOException {
        box.write(
                TODAY,
                IntStream.rangeClosed(0, UsageReport.MOST_ROWS)
                        .mapToObj(n -> "key" + n + " coder 1 0 0 0\n")
                        .collect(Collectors.joining()));
        assertThatThrownBy(() -> usage(box, 1, Column.KEY)).hasMessageContaining("more than 10000 rows");
        assertThat(usage(box, 1, Column.MODEL)).hasSize(1);
    }

    @Test
    void theAgentFollowsNoLink() throws IOException {
        box.write(FOLDER + "/elsewhere", "ann coder 1 0 0 0\n");
        Files.createSymbolicLink(box.path(TODAY), box.path(FOLDER + "/elsewhere"));
        assertThat(usage(box, 1)).isEmpty();
    }
}
