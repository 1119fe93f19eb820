package onebit.os.box;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.regex.Pattern;
import onebit.os.api.UpdateRequest.Result;
import onebit.os.api.UpdateRequest.State;
import onebit.os.api.UpdateStatus;
import onebit.os.api.Wire;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.HostCommand;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import onebit.os.channel.ReleaseName;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.lang3.StringUtils;

/** Updates a box that has no agent yet. It is the only class that sends shell scripts to a box. */
record OldBox(Ssh ssh) implements UpdatePath {
    private static final Pattern REFUSED = Pattern.compile("version (\\S+) was rolled back: (.*)");

    /** Only what an update needs to know. */
    @Override
    public UpdateStatus status() throws IOException {
        // Between two status calls, the box may have restarted into a version with an agent.
        var lines =
                run("[ ! -e %s ] || exit 75; echo boot=$(cat /proc/sys/kernel/random/boot_id); /usr/libexec/1bit-os/status"
                                .formatted(Wire.REMOTE_COMMAND))
                        .lines()
                        .toList();
        Function<String, List<String>> all = key -> lines.stream()
                .filter(line -> line.startsWith(key + "="))
                .map(line -> line.substring(key.length() + 1))
                .toList();
        return new UpdateStatus(
                UpdateStatus.Source.PUSH,
                "",
                Optional.empty(),
                String.join("", all.apply("version")),
                String.join("", all.apply("boot")),
                all.apply("pending").stream().findFirst(),
                !all.apply("on-trial").isEmpty(),
                all.apply("refused").stream()
                        .flatMap(line -> REFUSED.matcher(line).results())
                        .map(line -> new UpdateStatus.Refused(line.group(1), line.group(2)))
                        .toList(),
                Optional.empty(),
                all.apply("problem"),
                Optional.empty(),
                Optional.empty());
    }

    @Override
    public Result fromChannel() throws IOException {
        return update("", List.of());
    }

    /** Under the update's lock, so that no file changes between its check and its use. */
    @Override
    public void put(Path file, Progress.Meter meter) throws IOException {
        require(attempt(
                "exec 9>/run/1bit/update.lock; flock 9; mkdir -p %1$s; cd %1$s; rm -f %2$s; cat >%2$s"
                        .formatted("/var/lib/1bit/update/staging", Text.shellWord(String.valueOf(file.getFileName()))),
                out -> Files.copy(file, meter.counting(out))));
    }

    @Override
    public Result fromStaging(ReleaseName release) throws IOException {
        return update(
                Text.shellWord(release.version()),
                ReleaseName.PARTS.stream().map(release::file).toList());
    }

    @Override
    public Result restart() throws IOException {
        var pending = status().pending().orElse("");
        if (pending.isEmpty()) {
            return new Result(State.UNCHANGED, "", "No version waits for a restart.");
        }
        run(Text.shellWords(Rollback.REBOOT));
        return new Result(State.WAITING, pending, "Restarting into version %s.".formatted(pending));
    }

    /** Runs the script as a systemd unit with its output in files, since it dies if it writes to a lost connection. */
    private Result update(String version, List<String> parts) throws IOException {
        Progress.step(ssh.host() + ": updating with its own scripts, which show no progress");
        var result = attempt("""
                folder=$(mktemp -d); cd "$folder"; status=0
                systemd-run --quiet --wait --pipe --collect --expand-environment=no /usr/libexec/1bit-os/update %s </dev/null >out 2>err || status=$?
                cat out; cat err >&2; rm -r "$folder"; exit $status""".formatted(version), _ -> {});
        return switch (result.status()) {
            case 3 -> new Result(State.OLDER, "", result.errors());
            case 4 -> new Result(State.NEEDS_FILES, "", result.errors(), parts);
            default ->
                new Result(
                        require(result).endsWith("waits for a restart.") ? State.WAITING : State.UNCHANGED,
                        "",
                        result.output());
        };
    }

    private String run(String script) throws IOException {
        return require(attempt(script, _ -> {}));
    }

    private HostCommand.Result attempt(String script, IOConsumer<OutputStream> input) throws IOException {
        var output = new StringJoiner("\n");
        var result = ssh.run(List.of("sh", "-e", "-c", script), input, output::add);
        return new HostCommand.Result(result.status(), output.toString(), result.errors());
    }

    private String require(HostCommand.Result result) {
        var problem = StringUtils.defaultIfEmpty(
                result.errors(), "a command on the box ended with status " + result.status());
        var fix = "`1bit-os box %s logs` says more".formatted(ssh.host());
        return switch (result.status()) {
            case 0 -> result.output();
            case 2 -> throw new BadInput(problem, fix);
            case 75 -> throw new TryLater(problem, "try again later");
            default -> throw new Failed(problem, fix);
        };
    }
}
