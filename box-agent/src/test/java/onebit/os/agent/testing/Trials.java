package onebit.os.agent.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import onebit.os.agent.boot.BootDevices;
import onebit.os.agent.boot.UpdateState;
import onebit.os.api.BootRequest;

/** Boxes on their way from version 1 to version 2. */
public final class Trials {
    private Trials() {}

    public static UpdateState stateOf(TestBox box) {
        return new UpdateState(box.machine, new BootDevices(box.loader, box.loader.lock, box.healthChecks));
    }

    /** What an update leaves, without the download. */
    public static void install(TestBox box, String version) throws IOException {
        stateOf(box).recordWhatWorks();
        stateOf(box).setPending(version);
        box.loader.install(version, "+2-0");
    }

    /** As 1bit-verdict.service does, with its conditions. */
    public static void runVerdict(TestBox box) {
        if (Files.exists(box.path("/run/1bit/trial")) || Files.exists(box.path("/var/lib/1bit/update/pending"))) {
            box.call(new BootRequest.Verdict());
        }
    }

    /** Runs the verdict, and restarts the box for as long as that asks for it. */
    public static TestBox settle(TestBox box) throws IOException {
        for (int boots = 0; ; boots++) {
            assertThat(boots).as("restarts in a row").isLessThan(4);
            runVerdict(box);
            if (!box.systemd.log.contains("reboot")) {
                return box;
            }
            box.boot();
        }
    }
}
