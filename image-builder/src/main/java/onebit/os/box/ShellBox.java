package onebit.os.box;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Consumer;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.HostCommand;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import onebit.os.engine.Engine;
import onebit.os.profile.EngineProfile;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.lang3.StringUtils;

/** A running box, reached with the user's own ssh, and so with their SSH config, agent and known hosts. */
public record ShellBox(String host, Optional<Path> sshConfig) {
    private static final int SSH_FAILED = 255;
    private static final int TRY_LATER = 75;

    /** A command on the box ended with a status that its caller may want to tell apart. */
    static final class Refusal extends IOException {
        final int status;

        Refusal(int status, String reason) {
            super(reason);
            this.status = status;
        }
    }

    public ShellBox(Box box) {
        this(box.host(), box.ssh().config());
    }

    public ShellBox {
        if (!host.matches("[\\w\\[:][\\w.:%@\\[\\]/-]*")) {
            throw new BadInput(
                    "'%s' is not a host".formatted(host),
                    "give a name such as 1bit-os.local, an address, or a Host of your SSH config");
        }
    }

    public BoxStatus status() throws IOException {
        return BoxStatus.parse(run("/usr/libexec/1bit-os/status"));
    }

    public EngineProfile engine(BoxStatus status) throws IOException {
        return Engine.profileOf(status.text("engine"), run("[ ! -e %1$s ] || cat %1$s".formatted(EngineProfile.PATH)));
    }

    /** The output of a script that stops at its first error. */
    String run(String script) throws IOException {
        return run(script, "");
    }

    /** Secrets go in as input, since any user can read a command line. */
    String run(String script, String input) throws IOException {
        var output = new StringJoiner("\n");
        stream(script, out -> out.write(input.getBytes(UTF_8)), output::add);
        return output.toString();
    }

    /** Runs one of the box's scripts as a unit of its own, which a dropped connection does not end. */
    static String detached(String script, String... arguments) {
        return "systemd-run --quiet --wait --pipe --collect --expand-environment=no /usr/libexec/1bit-os/" + script
                + " " + Text.shellWords(List.of(arguments));
    }

    void stream(String script, IOConsumer<OutputStream> input, Consumer<String> lines) throws IOException {
        try {
            attempt(script, input, lines);
        } catch (Refusal e) {
            throw failure(e);
        }
    }

    Failure failure(Refusal refusal) {
        var problem = Objects.toString(refusal.getMessage(), "");
        var fix = "`1bit-os box %s status` and `logs` say more".formatted(host);
        return switch (refusal.status) {
            case 2, 3 -> new BadInput(problem, fix);
            case TRY_LATER -> new TryLater(problem, "try again later");
            default -> new Failed(problem, fix);
        };
    }

    /** Sends a file, unless the box has one at that path. */
    public void put(Path file, String path) throws IOException {
        var there = Text.shellWord(path);
        if (run("if [ -e %s ]; then echo there; fi".formatted(there)).isEmpty()) {
            try (var meter = Progress.meter(host + ": sending " + file.getFileName(), Files.size(file))) {
                stream(
                        "mkdir -p \"$(dirname %1$s)\"; cat >%1$s.part; [ $(stat -c %%s %1$s.part) = %2$d ]; chmod 755 %1$s.part; mv %1$s.part %1$s"
                                .formatted(there, Files.size(file)),
                        out -> Files.copy(file, meter.counting(out)),
                        _ -> {});
            }
        }
    }

    /** The ssh command that runs a script on the box. */
    public List<String> command(String script) {
        var command = new ArrayList<>(List.of(
                "ssh",
                "-T",
                "-l",
                "root",
                "-o",
                "ConnectTimeout=20",
                "-o",
                "ServerAliveInterval=15",
                "-o",
                "LogLevel=ERROR"));
        sshConfig.ifPresent(file -> command.addAll(List.of("-F", file.toString())));
        command.addAll(List.of("--", host, "set -e\n" + script));
        return command;
    }

    void attempt(String script, IOConsumer<OutputStream> input, Consumer<String> lines) throws IOException {
        var result = HostCommand.run(command(script), "openssh-client", input, lines);
        if (result.status() == SSH_FAILED) {
            var problem = "cannot reach %s over SSH:%s".formatted(host, Text.tail(result.errors(), 4));
            if (result.errors().contains("Permission denied")) {
                throw new Failed(
                        problem,
                        "the box takes only the keys that it was given; put yours in setup/ssh-keys.txt on its ESP, and restart it");
            }
            if (result.errors().matches("(?s).*(Host key|config|Bad ).*")) {
                throw new Failed(
                        problem,
                        "check your SSH settings; a box that was flashed again has a new host key, so run: ssh-keygen -R "
                                + host);
            }
            throw new TryLater(problem, "check that the box is on; its screen shows its name and addresses");
        }
        if (result.status() != 0) {
            throw new Refusal(
                    result.status(),
                    StringUtils.defaultIfEmpty(
                            result.errors(), "a command on the box ended with status " + result.status()));
        }
    }
}
