package onebit.os.agent.boot;

import static onebit.os.agent.boot.TrialTest.assertGood;
import static onebit.os.agent.boot.TrialTest.startTrial;
import static onebit.os.agent.testing.Trials.settle;
import static onebit.os.agent.testing.Trials.stateOf;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.IntStream;
import onebit.os.agent.testing.TestBox;
import onebit.os.profile.OwnCheck;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class OwnChecksTest {
    private TestBox box;

    @BeforeEach
    void bootVersionOne() throws IOException {
        box = TrialTest.withModel(new TestBox());
        addCheck("database", "");
        addCheck("backup", "# 1bit-Needs: Network\r");
    }

    @AfterEach
    void close() throws IOException {
        box.close();
    }

    private void addCheck(String name, String header) throws IOException {
        var path = OwnCheck.FOLDER + "/" + name;
        box.write(path, "#!/bin/sh\n" + header + "\n");
        Files.setPosixFilePermissions(box.path(path), PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    @Test
    void aCheckThatPassedBeforeTheRestartAndFailsAfterItRollsTheUpdateBack() throws IOException {
        startTrial(box).healthChecks.failingChecks.addAll(List.of("backup", "database"));

        assertGood(settle(box), "1");
        assertThat(stateOf(box).refusal("2")).contains("its check database failed with status 3: no such table");
    }

    @Test
    void aCheckThatFailedBeforeOrIsNewRunsButDecidesNothing() throws IOException {
        box.healthChecks.failingChecks.addAll(List.of("database", "new"));
        startTrial(box).healthChecks.checksRun.clear();
        addCheck("new", "");
        box.write(OwnCheck.FOLDER + "/README", "not a program");

        assertGood(settle(box), "2");
        assertThat(box.healthChecks.checksRun).containsExactly("backup", "database", "new");
    }

    @Test
    void aCheckThatTheNewVersionHasDroppedIsNotMissed() throws IOException {
        startTrial(box).healthChecks.failingChecks.add("database");
        Files.delete(box.path(OwnCheck.FOLDER + "/database"));

        assertGood(settle(box), "2");
    }

    @Test
    void aCheckThatNeedsTheNetworkOnlyUsesUpTries() throws IOException {
        startTrial(box).healthChecks.failingChecks.add("backup");

        assertGood(settle(box), "1");
        assertThat(stateOf(box).refusals()).isEmpty();
        box.healthChecks.failingChecks.clear();
        assertGood(settle(startTrial(box)), "2");
    }

    @Test
    void checksThatHangEndWithinTheTotalLimit() throws IOException {
        var names = IntStream.range(0, 30).mapToObj(number -> "far" + number).toList();
        for (var name : names) {
            addCheck(name, "# 1bit-needs: network");
        }
        box.healthChecks.hangingChecks.addAll(names);
        var started = box.machine.time().uptime();

        assertThat(new OwnChecks(box.machine, box.healthChecks).judge(names)).isPresent();
        assertThat(box.machine.time().uptime().minus(started)).isEqualTo(OwnCheck.TOTAL_TIME_LIMIT);
    }
}
