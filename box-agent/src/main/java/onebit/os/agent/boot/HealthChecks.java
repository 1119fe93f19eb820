package onebit.os.agent.boot;

import java.io.IOException;
import java.time.Duration;
import onebit.os.agent.serving.LocalHttp.Answer;
import onebit.os.base.HostCommand;
import onebit.os.profile.OwnCheck;

/** What a client of the box would find. */
public interface HealthChecks {
    /** Whether the box has an IP address that other machines can reach. */
    boolean hasAddress() throws IOException;

    boolean sshAnswers();

    boolean isShuttingDown() throws IOException;

    HostCommand.Result run(OwnCheck check, Duration timeLimit) throws IOException;

    /** A GET through the proxy, with the box's key. */
    Answer askProxy(String path) throws IOException;

    /** A chat completion through the proxy, with the box's key. */
    Answer chat(String json) throws IOException;

    /** A chat completion from the probe's engine itself, past the proxy and the key. */
    Answer chatWithProbe(String json) throws IOException;
}
