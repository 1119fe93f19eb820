package onebit.os.box;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.api.UpdateStatus;
import onebit.os.base.Failed;
import onebit.os.base.TryLater;
import org.apache.commons.io.function.IOSupplier;
import org.junit.jupiter.api.Test;

/** Each list is what a box answers in turn; the last answer is repeated. */
class VerdictWaitTest {
    private static final IOSupplier<UpdateStatus> DOWN = () -> {
        throw new TryLater("cannot reach lab over SSH", "");
    };
    private static final IOSupplier<UpdateStatus> BEFORE = runs("1", "first", "2", false, List.of(), Optional.empty());
    private static final IOSupplier<UpdateStatus> ON_TRIAL =
            runs("2", "second", null, true, List.of(), Optional.empty());

    private Instant now = Instant.EPOCH;

    private static IOSupplier<UpdateStatus> runs(
            String version,
            String boot,
            String pending,
            boolean onTrial,
            List<UpdateStatus.Refused> refused,
            Optional<UpdateStatus.Refused> postponed) {
        return () -> new UpdateStatus(
                UpdateStatus.Source.CHANNEL,
                "stable",
                Optional.empty(),
                version,
                boot,
                Optional.ofNullable(pending),
                onTrial,
                refused,
                postponed,
                List.of("a problem"),
                Optional.empty(),
                Optional.empty());
    }

    private void await(List<IOSupplier<UpdateStatus>> answers) throws IOException {
        var next = new AtomicInteger();
        new VerdictWait(
                        "lab",
                        () -> answers.get(Math.min(next.getAndIncrement(), answers.size() - 1))
                                .get(),
                        () -> now,
                        pause -> now = now.plus(pause))
                .await("2", "first");
    }

    @Test
    void aVersionMayNeedBothItsTries() throws IOException {
        await(List.of(
                BEFORE, DOWN, ON_TRIAL, DOWN, ON_TRIAL, runs("2", "third", null, false, List.of(), Optional.empty())));
        assertThat(now).isEqualTo(Instant.EPOCH.plusSeconds(12));
    }

    @Test
    void theReasonIsAwaitedFromAnOldVersionThatWritesItLate() {
        var refused = List.of(new UpdateStatus.Refused("2", "it crashed or hung"));
        assertThatThrownBy(() -> await(List.of(
                        DOWN,
                        runs("1", "fourth", "2", false, List.of(), Optional.empty()),
                        runs("1", "fourth", null, false, refused, Optional.empty()))))
                .isInstanceOf(Failed.class)
                .hasMessage("version 2 was rolled back: it crashed or hung");
    }

    @Test
    void aCauseOutsideTheImageIsWorthAnotherTry() {
        var postponed = Optional.of(new UpdateStatus.Refused("2", "it got no network address"));
        assertThatThrownBy(() -> await(List.of(ON_TRIAL, runs("1", "fourth", null, false, List.of(), postponed))))
                .isInstanceOf(TryLater.class)
                .hasMessageContaining("it got no network address");
    }

    @Test
    void noTrialIsNoSuccess() {
        assertThatThrownBy(() -> await(List.of(BEFORE))).hasMessageContaining("has not restarted");
        for (var version : List.of("1", "2")) {
            assertThatThrownBy(() ->
                            await(List.of(DOWN, runs(version, "second", "2", false, List.of(), Optional.empty()))))
                    .isInstanceOf(Failed.class)
                    .hasMessageContainingAll("has had no trial", "a problem");
        }
    }

    @Test
    void aBoxThatStaysAwayIsWaitedForThroughBothTries() {
        assertThatThrownBy(() -> await(List.of(ON_TRIAL, DOWN)))
                .isInstanceOf(TryLater.class)
                .hasMessageContaining("cannot reach lab");
        assertThat(now).isAfter(Instant.EPOCH.plusSeconds(2 * 2400));
    }
}
