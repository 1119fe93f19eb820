package onebit.os.agent.update;

import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Optional;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.settings.StoredSettings;
import onebit.os.base.Text;
import onebit.os.channel.Channel;

/** Which of its channel's releases a box takes now: the newest, one that has waited some days, or none. */
final class Schedule {
    private final Machine machine;
    private final StoredSettings settings;
    private final SeenReleases seenReleases;

    Schedule(Machine machine, StoredSettings settings) {
        this.machine = machine;
        this.settings = settings;
        seenReleases = new SeenReleases(machine);
    }

    /** Applies this box's hold and delay to the channel. The result names no version while no release is due. */
    Channel applyTo(Channel channel) throws IOException {
        var offered = seenReleases.record(channel);
        if (!settings.isHeld() && (settings.updateDelay().isZero() || offered.isEmpty())) {
            return channel;
        }
        var now = machine.time().now();
        return offered.reversed().stream()
                .filter(seen -> !settings.isHeld() && !dueAt(seen).isAfter(now))
                .findFirst()
                .map(seen ->
                        new Channel(channel.channel(), channel.release().withVersion(seen.version()), seen.url(), ""))
                .orElseGet(
                        () -> new Channel(channel.channel(), channel.release().withVersion(""), "", ""));
    }

    /** For `status`. Empty for a box that takes each release as it comes. */
    Optional<String> inWords() throws IOException {
        if (settings.isHeld()) {
            return Optional.of("held on version " + machine.image().version());
        }
        int days = (int) settings.updateDelay().toDays();
        if (days == 0) {
            return Optional.empty();
        }
        var next = seenReleases.on(settings.channel()).stream()
                .filter(seen -> dueAt(seen).isAfter(machine.time().now()))
                .findFirst()
                .map(seen -> ", with %s due on %s"
                        .formatted(seen.version(), LocalDate.ofInstant(dueAt(seen), settings.timeZone())));
        return Optional.of(Text.count(days, "day") + " late" + next.orElse(""));
    }

    private Instant dueAt(SeenReleases.Seen seen) {
        return seen.first().plus(settings.updateDelay());
    }
}
