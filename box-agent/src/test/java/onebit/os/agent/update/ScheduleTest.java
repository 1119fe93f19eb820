package onebit.os.agent.update;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import onebit.os.agent.testing.TestPublisher;
import onebit.os.agent.testing.Trials;
import onebit.os.api.UpdateRequest;
import onebit.os.base.Json;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.ReleaseSummary;
import onebit.os.settings.Setting;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Boxes that are held on their version, or follow their channel late. */
class ScheduleTest extends UpdateCase {
    private void set(Setting setting, String value) throws IOException {
        box.write("/var/lib/1bit/settings/" + setting.file(), value + "\n");
    }

    private void setClockFromNetwork() throws IOException {
        box.write("/run/systemd/timesync/synchronized", "");
    }

    /** Lets the days pass, and gives the version that then waits. */
    private Optional<String> after(int days) throws IOException {
        box.time.sleep(Duration.ofDays(days));
        TestPublisher.runTimer(box);
        return status(box).pending();
    }

    @Test
    void tenDaysLateABoxTakesEveryWeeklyReleaseThatWasNotWithdrawn() throws IOException {
        set(Setting.UPDATE_DELAY, "10d");
        var taken = new TreeMap<Integer, String>();
        for (int day = 0; day < 45; day++) {
            if (day % 7 == 0) {
                publisher.publish(String.valueOf(2 + day / 7));
            }
            // The first is no longer the channel's release by then, and the second still is.
            if (day == 15 || day == 22) {
                publisher.withdraw(day == 15 ? "3" : "5");
            }
            if (after(0).isPresent()) {
                box.call(new UpdateRequest.Restart());
                Trials.settle(box.boot());
                taken.put(day, box.image.version());
            }
            box.time.sleep(Duration.ofDays(1));
        }
        assertThat(taken).isEqualTo(Map.of(10, "2", 24, "4", 38, "6"));
    }

    @Test
    void aBoxThatWasOffTakesTheNewestThatIsDueAndSaysWhatComesNext() throws IOException {
        set(Setting.UPDATE_DELAY, "3 Days");
        for (var version : List.of("2", "3")) {
            publisher.publish(version);
            assertThat(after(1)).isEmpty();
        }
        assertThat(box.call(UPDATE).text()).contains("3 days late, with 2 due on 2027-01-08");
        publisher.publish("4");
        box.boot();
        assertThat(after(20)).contains("3");
        assertThat(status(box).schedule()).contains("3 days late, with 4 due on 2027-01-29");
    }

    @Test
    void aReleaseThatIsWithdrawnWhileItWaitsIsRemoved() throws IOException {
        set(Setting.UPDATE_DELAY, "2d");
        publisher.publish("2");
        after(0);
        publisher.publish("3");
        assertThat(after(2)).contains("2");
        publisher.withdraw("2");
        assertThat(box.call(new UpdateRequest.Restart()).state()).isEqualTo(UpdateRequest.State.UNCHANGED);
        assertNothingWaits(box);
    }

    @Test
    void anEmptyChannelThatNamesNoWithdrawalOffersNothing() throws IOException {
        set(Setting.UPDATE_DELAY, "2d");
        publisher.publish("2");
        after(0);
        publisher.point(Channel.STABLE, "");
        assertThat(after(5)).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {-400, 400})
    void aClockThatWasWrongNeitherShortensNorLengthensTheDelay(int days) throws IOException {
        set(Setting.UPDATE_DELAY, "5d");
        publisher.publish("2");
        after(days);
        setClockFromNetwork();
        assertThat(after(-days)).isEmpty();
        assertThat(after(4)).isEmpty();
        assertThat(after(1)).contains("2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "TRUE", "yes"})
    void aHeldBoxDropsWhatWaitsAndTakesNeitherItsChannelNorAPush(String value) throws IOException {
        publisher.publish("2");
        assertThat(after(0)).contains("2");
        set(Setting.UPDATE_HOLD, value);
        box.agent.updates.restartIfDue();
        assertNothingWaits(box);
        assertThat(after(30)).isEmpty();
        assertThat(box.call(UPDATE).text()).contains("held on version 1");
        assertThat(publisher.push(box, "2", "verity", "root", "efi").text()).contains("held on version 1");
        assertNothingWaits(box);
        assertThat(status(box).problems()).isEmpty();

        set(Setting.UPDATE_HOLD, "false");
        assertThat(after(0)).contains("2");
    }

    @Test
    void statusSaysWhatTheWaitingVersionChangesFromTheRunningOne() throws IOException {
        var release = publisher.publish("3");
        var changes = List.of(new ReleaseSummary.Since("2", "1 changed file"), new ReleaseSummary.Since("1", "2 CVEs"));
        Files.writeString(file(release, ReleaseName.SUMMARY), Json.pretty(new ReleaseSummary("", "", changes)));
        publisher.sign(release);

        assertThat(after(0)).contains("3");
        assertThat(box.call(new UpdateRequest.Status()).changes()).contains("since 1: 2 CVEs");
        box.call(new UpdateRequest.Cancel());
        assertThat(box.call(new UpdateRequest.Status()).changes()).isEmpty();
    }

    @Test
    void onlyNotesThatAreSignedAreShownAndNoUpdateNeedsThem() throws IOException {
        for (var version : List.of("2", "3", "4")) {
            var release = publisher.publish(version);
            Files.writeString(file(release, ReleaseName.NOTES), "# Notes of " + version);
            publisher.sign(release);
            if (version.equals("3")) {
                Files.writeString(file(release, ReleaseName.NOTES), "Forged");
            }
            if (version.equals("4")) {
                publisher.push(box, version, "verity", "root", "efi", ReleaseName.NOTES);
            }
            assertThat(after(0)).contains(version);
            assertThat(box.call(new UpdateRequest.Notes()).text())
                    .isEqualTo(version.equals("3") ? "" : "# Notes of " + version);
        }
    }
}
