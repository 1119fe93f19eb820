package onebit.os.agent.testing;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import onebit.os.agent.boot.HealthChecks;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.agent.serving.LocalHttp.Answer;
import onebit.os.base.HostCommand;
import onebit.os.base.Json;
import onebit.os.profile.OwnCheck;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.lang3.StringUtils;

/** A box on which all works, until a test says otherwise. Requests are routed as the gateway routes them. */
public final class FakeVitals implements HealthChecks {
    public volatile boolean address = true;
    public volatile boolean ssh = true;
    public volatile boolean shuttingDown;

    /** What the proxy says in place of the engine: 401 for an API that is shut, and 0 if it does not run. */
    public volatile int proxyStatus = 200;

    public volatile boolean probeIsRight = true;

    /** Runs while the probe is asked. */
    public volatile IORunnable duringChat = IORunnable.noop();

    public final Set<String> failingChecks = ConcurrentHashMap.newKeySet();
    public final Set<String> hangingChecks = ConcurrentHashMap.newKeySet();
    public final List<String> checksRun = new CopyOnWriteArrayList<>();

    private final TestBox box;

    FakeVitals(TestBox box) {
        this.box = box;
    }

    @Override
    public boolean hasAddress() {
        return address;
    }

    @Override
    public boolean sshAnswers() {
        return ssh;
    }

    @Override
    public boolean isShuttingDown() {
        return shuttingDown;
    }

    @Override
    public HostCommand.Result run(OwnCheck check, Duration timeLimit) throws IOException {
        checksRun.add(check.name());
        if (hangingChecks.contains(check.name())) {
            box.machine.time().sleep(timeLimit);
        }
        return failingChecks.contains(check.name()) || hangingChecks.contains(check.name())
                ? new HostCommand.Result(3, "first\nno such table\n", "")
                : new HostCommand.Result(0, "", "");
    }

    @Override
    public Answer askProxy(String path) throws IOException {
        boolean needsNoEngine = proxyStatus != 200 || path.equals("/v1/models");
        return new Answer(needsNoEngine ? proxyStatus : box.engines.health(), "");
    }

    @Override
    public Answer chat(String json) throws IOException {
        if (proxyStatus != 200) {
            return new Answer(proxyStatus, "");
        }
        boolean named = Json.MAPPER.readTree(json).path("model").asString("").equals(DefaultModel.PROBE);
        return named && box.engines.ready().contains(DefaultModel.PROBE) ? chatWithProbe(json) : askProxy("");
    }

    @Override
    public Answer chatWithProbe(String json) throws IOException {
        duringChat.run();
        if (!box.engines.ready().contains(DefaultModel.PROBE)) {
            return Answer.NONE;
        }
        var letter = Json.MAPPER.readTree(json).at("/messages/0/content").asString();
        var rest = StringUtils.substringAfter("abcdefghijklmnopqrstuvwxyz", letter);
        return new Answer(
                200,
                "{\"choices\":[{\"message\":{\"content\":\"%s\"}}]}"
                        .formatted(probeIsRight ? rest : rest.replace('y', 'Y')));
    }
}
