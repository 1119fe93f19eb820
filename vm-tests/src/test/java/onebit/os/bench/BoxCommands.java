package onebit.os.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import onebit.os.base.Io;
import onebit.os.testing.Shared;
import onebit.os.vm.Vm;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.StringUtils;

/** Commands of `1bit-os box`, on the image's sshd and agent, which run on this host's own CPU. */
record BoxCommands(Ours project) {
    /** Each name leads to the same box. */
    private static final String TWENTY =
            IntStream.range(0, 20).mapToObj(n -> "box" + n).collect(Collectors.joining(","));

    private static final SortedMap<String, String> COMMANDS = new TreeMap<>(Map.of(
            "box-status",
            "box0 status",
            "box-status-20",
            TWENTY + " status",
            "box-model-list",
            "box0 model list",
            "box-usage",
            "box0 usage --days 365 --by day,key"));

    List<Result> measure(int runs) throws IOException {
        var results = new ArrayList<>(onBoxWith(1, 1, "", runs));
        results.addAll(onBoxWith(100, 365, "-large", runs));
        return results;
    }

    /** What it takes only to log in to the command's boxes, all at once. */
    private static double bareSsh(Path config, String command) throws IOException {
        var script = "echo \"$1\" | tr , '\\n' | xargs -P 0 -I HOST ssh -F \"$0\" -l root HOST true";
        return Result.time(
                new ProcessBuilder("sh", "-c", script, config.toString(), StringUtils.substringBefore(command, ' ')));
    }

    private List<Result> onBoxWith(int models, int daysOfUsage, String suffix, int runs) throws IOException {
        var work = Shared.STORE.scratchFolder();
        var root = ImageRoot.write(work.resolve("root"), project.image, List.of());
        int port = Vm.freePort(0);
        var config = Shared.write(work.resolve("ssh-config"), """
                HostName 127.0.0.1
                Port %d
                IdentityFile "%2$s/key"
                IdentitiesOnly yes
                UserKnownHostsFile "%2$s/known-hosts"
                StrictHostKeyChecking accept-new
                """.formatted(port, work));

        var script = Io.resource(BoxCommands.class, "ssh-box.sh");
        var box = new RootSandbox(root, work, List.of())
                .command(
                        "unshare",
                        "--pid",
                        "--fork",
                        "--mount-proc",
                        "sh",
                        "-ec",
                        script,
                        "sh",
                        "" + port,
                        "" + models,
                        "" + daysOfUsage);
        try (var _ = Fixture.start(box, "the box's sshd")) {
            var results = new ArrayList<Result>();
            for (var command : COMMANDS.entrySet()) {
                var words = ArrayUtils.addAll(new Object[] {"box", "-F", config}, (Object[])
                        command.getValue().split(" "));
                // The first request finds the agent's code cold.
                project.time(words);
                results.add(Result.interleaved(
                        command.getKey() + suffix,
                        runs,
                        _ -> project.time(words),
                        _ -> bareSsh(config, command.getValue())));
            }
            return results;
        }
    }
}
