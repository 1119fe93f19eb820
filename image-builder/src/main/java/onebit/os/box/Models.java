package onebit.os.box;

import static java.util.stream.Collectors.joining;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.base.TryLater;
import onebit.os.format.Compression;
import onebit.os.gguf.GgufHeader;
import onebit.os.gguf.ProbeModel;
import onebit.os.model.EngineOptions;
import onebit.os.model.LoadableArchitectures;
import onebit.os.model.Model;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;

/** The models on a box. */
public record Models(ShellBox box) {
    private static final String STATE = "/var/lib/1bit";
    private static final int RECONNECTS = 30;

    public record Stored(String name, long size, String state, List<String> options) {}

    public List<Stored> list() throws IOException {
        var inUse = box.status().text("model");
        var lines = box.run("""
                cd %s
                for folder in models/* downloads/*; do
                    if [ -d "$folder" ]; then
                        printf '%%s\\t' "$folder" "$(stat -c %%s "$folder"/*.gguf 2>/dev/null | awk '{ sum += $1 } END { printf "%%.0f", sum }')"
                        paste -s "$folder/options" 2>/dev/null || echo
                    fi
                done""".formatted(STATE));
        return lines.lines()
                .map(line -> List.of(StringUtils.split(line, '\t')))
                .map(fields -> new Stored(
                        TreePath.name(fields.getFirst()),
                        Long.parseLong(fields.get(1)),
                        fields.getFirst().startsWith("downloads/")
                                ? "incomplete"
                                : TreePath.name(fields.getFirst()).equals(inUse) ? "in use" : "stored",
                        fields.subList(2, fields.size())))
                .toList();
    }

    /** Checks all that can be checked, has the box fetch or receive the files, and serves the model unless told not to. */
    public void add(Model model, EngineOptions options, boolean serve) throws IOException {
        var status = box.status();
        new LoadableArchitectures(box.run("cat " + LoadableArchitectures.PATH))
                .require(model.name(), model.header().architecture());
        ModelFit.requireMemory(
                model.name(),
                model.size(),
                model.header(),
                options,
                status,
                box.engine(status).memory());
        var known = find(model.name());
        if (known.isPresent() && !known.orElseThrow().state().equals("incomplete")) {
            throw new BadInput(
                    "the box has a model called %s already".formatted(model.name()),
                    "serve it with `model use`, remove it, or give another --name");
        }
        ModelFit.requireDisk(
                model.name(), model.size() - known.map(Stored::size).orElse(0L), status);

        var job = STATE + "/downloads/" + model.name();
        // What an earlier try left is kept only if it was for the same files.
        box.run(
                """
                umask 077; files=$(cat); job=%s
                if [ "$files" != "$(cat $job/files 2>/dev/null)" ]; then systemctl stop 1bit-download.service; rm -rf $job; mkdir $job; fi
                cd $job; rm -f error use; echo "$files" >files; printf %%s %s >options; %s""".formatted(job, Text.shellWord(options.lines(model.header())), serve ? ": >use" : ""),
                fileList(model));
        try (var meter = Progress.meter("%s: adding %s".formatted(box.host(), model.name()), model.size())) {
            for (var part : model.parts()) {
                if (part.isLocal()) {
                    send(part, job + "/" + part.name(), meter);
                }
            }
            var headers = model.headers().entrySet().stream()
                    .map(header -> header.getKey() + ": " + header.getValue() + "\n")
                    .collect(joining());
            box.run(
                    "umask 077; cd %s; cat >headers; : >ready; sync -f .; systemctl start --no-block 1bit-download.service"
                            .formatted(job),
                    headers);
            follow(model.name(), model.parts().getFirst().isLocal() ? Progress.Meter.NONE : meter);
        }
    }

    /** With options, they replace the stored ones once the model has loaded with them. */
    public void use(String name, Optional<EngineOptions> options) throws IOException {
        if (!name.equals(ProbeModel.NAME) && require(name).state().equals("incomplete")) {
            throw new BadInput(name + " is not all there yet", "run its `model add` again");
        }
        Progress.step("%s: loading %s".formatted(box.host(), name));
        if (options.isEmpty() || name.equals(ProbeModel.NAME)) {
            box.run(ShellBox.detached("use-model", name));
            return;
        }
        var header = headerOf(name);
        var status = box.status();
        ModelFit.requireMemory(
                name,
                require(name).size(),
                header,
                options.orElseThrow(),
                status,
                box.engine(status).memory());
        var file = "/run/1bit/options-" + UUID.randomUUID();
        box.run(
                "trap 'rm %1$s' EXIT; cat >%1$s; %2$s".formatted(file, ShellBox.detached("use-model", name, file)),
                options.orElseThrow().lines(header));
    }

    /** Removing the model in use goes back to the probe. It needs no free space. */
    public void remove(String name) throws IOException {
        var stored = require(name);
        box.run(
                "cd %s; %s\nrm -rf models/%s downloads/%3$s; sync -f .; systemctl start --no-block 1bit-download.service"
                        .formatted(
                                STATE,
                                switch (stored.state()) {
                                    case "in use" -> "rm -f model; systemctl restart 1bit-serve.service";
                                    case "incomplete" -> "systemctl stop 1bit-download.service";
                                    default -> "";
                                },
                                stored.name()));
    }

    private Optional<Stored> find(String name) throws IOException {
        return list().stream()
                .filter(stored ->
                        stored.name().equals(name) && Model.NAME.matcher(name).matches())
                .findFirst();
    }

    private Stored require(String name) throws IOException {
        var found = find(name);
        if (found.isEmpty()) {
            throw new BadInput(
                    "the box has no model " + name,
                    "its models are: " + list().stream().map(Stored::name).collect(joining(", ")));
        }
        return found.orElseThrow();
    }

    private GgufHeader headerOf(String name) throws IOException {
        // Enough for the largest vocabularies.
        var start = box.run("set -- %s/models/%s/*.gguf; head -c 32M \"$1\" | zstd -1 | base64".formatted(STATE, name));
        return GgufHeader.read(Compression.open(
                ".zst", new ByteArrayInputStream(Base64.getMimeDecoder().decode(start))));
    }

    private static String fileList(Model model) throws IOException {
        var list = new StringBuilder();
        for (var part : model.parts()) {
            var sha256 =
                    part.isLocal() && part.sha256().isEmpty() ? Optional.of(Sha256.of(part.file())) : part.sha256();
            list.append("%s %s %s %s\n"
                    .formatted(
                            sha256.map(Sha256::hex).orElse("-"),
                            part.size(),
                            part.name(),
                            part.isLocal() ? "-" : part.source().toASCIIString()));
        }
        return list.toString();
    }

    private void send(Model.Part part, String path, Progress.Meter meter) throws IOException {
        long there = Long.parseLong(box.run("touch %1$s; stat -c %%s %1$s".formatted(path)));
        meter.advance(there);
        box.stream(
                "cat >>" + path,
                out -> {
                    try (var in = Io.slice(part.file(), there, Math.max(0, part.size() - there))) {
                        Io.copy(in, meter.counting(out));
                    }
                },
                _ -> {});
    }

    // The box works by itself; this only watches, and so can lose its connection and come back.
    private void follow(String name, Progress.Meter meter) throws IOException {
        var script = """
                cd %s
                while [ -e downloads/%2$s/ready ] || [ -e models/%2$s/ready ]; do
                    systemctl start --no-block 1bit-download.service
                    du -c -b downloads/%2$s/*.gguf models/%2$s/*.gguf 2>/dev/null | tail -n 1 | cut -f 1
                    sleep 0.5
                done
                if [ -e downloads/%2$s ]; then grep . downloads/%2$s/error >&2 || echo 'the download was stopped, or the disk is full' >&2; exit 1; fi
                if [ -s models/%2$s/error ]; then cat models/%2$s/error >&2; exit 1; fi""".formatted(STATE, name);
        var shown = new AtomicLong();
        for (int attempt = 1; ; attempt++) {
            try {
                box.stream(
                        script,
                        _ -> {},
                        line -> meter.advance(Long.parseLong(line) - shown.getAndSet(Long.parseLong(line))));
                return;
            } catch (TryLater e) {
                if (attempt == RECONNECTS) {
                    throw new TryLater(e.problem(), "the box goes on by itself; `model list` shows how far it is");
                }
                Task.sleep(Duration.ofSeconds(2));
            }
        }
    }
}
