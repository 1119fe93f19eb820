package onebit.os.agent.boot;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import onebit.os.agent.keys.KeyForChecks;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.Programs;
import onebit.os.agent.serving.DefaultModel;
import onebit.os.agent.serving.EngineAddress;
import onebit.os.agent.serving.LocalHttp;
import onebit.os.agent.serving.LocalHttp.Answer;
import onebit.os.base.HostCommand;
import onebit.os.profile.OwnCheck;

/** Asks the box's own services over loopback. */
record RealHealthChecks(Machine machine) implements HealthChecks {
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String CHAT = "/v1/chat/completions";

    @Override
    public boolean hasAddress() throws IOException {
        return !Programs.output("ip", "-o", "address", "show", "scope", "global")
                .isBlank();
    }

    @Override
    public boolean sshAnswers() {
        try (var socket = new Socket()) {
            socket.setSoTimeout(20_000);
            socket.connect(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 22));
            return new String(socket.getInputStream().readNBytes(4), UTF_8).equals("SSH-");
        } catch (IOException _) {
            return false;
        }
    }

    @Override
    public boolean isShuttingDown() throws IOException {
        return Programs.attempt(List.of("systemctl", "is-system-running"))
                .output()
                .strip()
                .equals("stopping");
    }

    @Override
    public HostCommand.Result run(OwnCheck check, Duration timeLimit) throws IOException {
        return Programs.attempt(check.command(timeLimit));
    }

    @Override
    public Answer askProxy(String path) throws IOException {
        return throughProxy("GET " + path, "");
    }

    @Override
    public Answer chat(String json) throws IOException {
        return throughProxy("POST " + CHAT, json);
    }

    @Override
    public Answer chatWithProbe(String json) throws IOException {
        return EngineAddress.of(machine.root(), DefaultModel.PROBE)
                .map(engine -> LocalHttp.send(engine, "POST " + CHAT, Optional.empty(), json, PATIENCE))
                .orElse(Answer.NONE);
    }

    private Answer throughProxy(String request, String json) throws IOException {
        return LocalHttp.send(LocalHttp.PROXY, request, Optional.of(KeyForChecks.of(machine.root())), json, PATIENCE);
    }
}
