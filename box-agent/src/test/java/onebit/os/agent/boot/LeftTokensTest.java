package onebit.os.agent.boot;

import static onebit.os.agent.boot.TrialTest.startTrial;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Map;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.BootRequest;
import onebit.os.base.Json;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The version that a box goes back to may have no agent, and so would never delete a job's file. */
class LeftTokensTest {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void goingBackDeletesTheJobsThatHoldASecret(boolean onRequest) throws IOException {
        try (var box = startTrial(new TestBox().boot()).awaitJobs()) {
            var jobs = Map.of(
                    "91.json", Map.of("source", "hf:a/b:Q8_0", "token", "hf_secret"),
                    "92.json", Map.of("Authorization", "Bearer hf_secret"),
                    "93.json", Map.of("source", "https://ann:secret@example.org/m.gguf"),
                    "94.json", Map.of("source", "https://example.org/a@b.gguf"));
            for (var job : jobs.entrySet()) {
                box.write("/var/lib/1bit/jobs/running/" + job.getKey(), Json.pretty(job.getValue()));
            }
            box.healthChecks.probeIsRight = false;
            box.call(onRequest ? new BootRequest.RollBack() : new BootRequest.Verdict());
            assertThat(DurableFiles.list(box.path("/var/lib/1bit/jobs/running")))
                    .map(DurableFiles::nameOf)
                    .containsExactly("94.json");
        }
    }
}
