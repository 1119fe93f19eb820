package onebit.os.agent.status;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.agent.machine.RealTime;
import org.junit.jupiter.api.Test;

class StatusPartTest {
    @Test
    void aPartThatHangsBecomesAProblemTakesOneThreadAndComesBack() throws IOException {
        var release = new CompletableFuture<String>();
        var started = new AtomicInteger();
        var part = new StatusPart<>(
                "the sensors", () -> started.incrementAndGet() + release.join(), Duration.ofMillis(50));
        var problems = new ArrayList<String>();
        for (int n = 0; n < 3; n++) {
            assertThat(part.start().await(problems)).isEmpty();
        }
        assertThat(problems)
                .hasSize(3)
                .allMatch(it -> it.startsWith("cannot read the state of the sensors: no answer"));
        assertThat(started).hasValueLessThan(2);

        release.complete("");
        assertThat(new RealTime()
                        .await(
                                Duration.ofMinutes(1),
                                () -> part.start().await(problems).isPresent()))
                .isTrue();
    }
}
