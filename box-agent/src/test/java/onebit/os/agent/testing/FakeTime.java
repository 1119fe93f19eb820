package onebit.os.agent.testing;

import java.time.Duration;
import java.time.Instant;
import onebit.os.agent.machine.Time;

/** A clock that only waiting moves. */
public final class FakeTime implements Time {
    private final Power power;
    private Instant now = Instant.parse("2027-01-04T12:00:00Z");
    private Duration uptime = Duration.ZERO;

    FakeTime(Power power) {
        this.power = power;
    }

    public synchronized void set(Instant instant) {
        now = instant;
    }

    @Override
    public synchronized Instant now() {
        return now;
    }

    @Override
    public synchronized Duration uptime() {
        return uptime;
    }

    @Override
    public synchronized void sleep(Duration duration) {
        power.requireOn();
        now = now.plus(duration);
        uptime = uptime.plus(duration);
    }

    synchronized void boot() {
        uptime = Duration.ZERO;
    }
}
