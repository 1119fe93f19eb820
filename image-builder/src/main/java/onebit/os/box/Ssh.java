package onebit.os.box;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import onebit.os.api.PageAddress;
import onebit.os.api.Wire;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.HostCommand;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;

/** The user's own ssh, and so their SSH config, agent and known hosts. */
public record Ssh(String host, Optional<Path> config, List<String> options) {
    static final int FAILED = 255;

    public Ssh {
        if (!host.matches("[\\w\\[:][\\w.:%@\\[\\]/-]*")) {
            throw new BadInput(
                    "'%s' is not a host".formatted(host),
                    "give a name such as 1bit-os.local, an address, or a Host of your SSH config");
        }
    }

    /** The command line that runs a program on the box. */
    public List<String> command(List<String> remote) {
        var command = new ArrayList<>(List.of("ssh", "-T", "-l", "root"));
        // ssh takes the first value that it gets. These undo settings that suit a login, but not a command.
        Stream.concat(
                        options.stream(),
                        Stream.of(
                                "RemoteCommand=none",
                                "ClearAllForwardings=yes",
                                "ConnectTimeout=20",
                                "ServerAliveInterval=15",
                                "LogLevel=ERROR"))
                .forEach(option -> command.addAll(List.of("-o", option)));
        config.ifPresent(file -> command.addAll(List.of("-F", file.toString())));
        command.addAll(List.of("--", host, Text.shellWords(remote)));
        return command;
    }

    /** Runs a program on the box. Its exit status is the caller's to judge, unless ssh itself has failed. */
    public HostCommand.Result run(List<String> remote, IOConsumer<OutputStream> input, Consumer<String> lines)
            throws IOException {
        var result = HostCommand.run(command(remote), "openssh-client", input, lines);
        if (result.status() == FAILED) {
            throw failure(result.errors());
        }
        return result;
    }

    /** Where the page is, as seen from here. The SSH config names the port of a box whose ports are forwarded. */
    public PageAddress pageAddress(String scheme) throws IOException {
        var resolved = resolvedConfig();
        var port = Pattern.compile("(?mi)^setenv " + Wire.API_PORT_VARIABLE + "=(.*)$")
                .matcher(resolved);
        return new PageAddress(
                scheme,
                settingsIn(resolved).getOrDefault("hostname", host),
                port.find() ? portIn(port.group(1)) : Wire.API_PORT);
    }

    private int portIn(String text) {
        int port = NumberUtils.toInt(text.strip());
        if (port < 1 || port > 65_535) {
            throw new BadInput(
                    "the SSH config of %s sets %s to '%s', which is not a port"
                            .formatted(host, Wire.API_PORT_VARIABLE, text),
                    "give the port, from 1 to 65535, that is forwarded to the box's port " + Wire.API_PORT);
        }
        return port;
    }

    Map<String, String> settings() throws IOException {
        return settingsIn(resolvedConfig());
    }

    private static Map<String, String> settingsIn(String resolved) {
        return resolved.lines()
                .collect(Collectors.toMap(
                        line -> StringUtils.substringBefore(line, ' '),
                        line -> StringUtils.substringAfter(line, ' '),
                        (first, _) -> first));
    }

    /** What `ssh -G` says of the host. */
    private String resolvedConfig() throws IOException {
        var command = new ArrayList<>(command(List.of("true")));
        command.add(1, "-G");
        return HostCommand.run(command, "openssh-client").output();
    }

    Failure failure(String errors) {
        var problem = "cannot reach %s over SSH:%s".formatted(host, Text.tail(errors, 4));
        if (errors.contains("Permission denied")) {
            return new Failed(
                    problem,
                    "the box takes only the keys that it was given; put yours in setup/ssh-keys.txt on its ESP, and restart it");
        }
        // The known hosts have it under its address and port, which the SSH config may have set.
        var changed = Pattern.compile("ost key for (\\S+) has changed").matcher(errors);
        if (changed.find()) {
            return new Failed(
                    problem,
                    "a box that was flashed again has a new host key; if this one was, run: ssh-keygen -R "
                            + Text.shellWord(changed.group(1)));
        }
        if (errors.contains("Host key verification failed")) {
            return new Failed(
                    problem,
                    "ssh does not know this box's host key yet; accept it once in a terminal with: ssh -l root %s true"
                            .formatted(Text.shellWord(host)));
        }
        if (errors.matches("(?s).*(config|Bad ).*")) {
            return new Failed(problem, "check your SSH settings");
        }
        return new TryLater(problem, "check that the box is on; its screen shows its name and addresses");
    }
}
