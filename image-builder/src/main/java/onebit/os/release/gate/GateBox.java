package onebit.os.release.gate;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import onebit.os.base.Failed;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.box.Ssh;
import onebit.os.channel.Manifest;
import onebit.os.engine.Engine;
import onebit.os.profile.EngineProfile;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOConsumer;

/** The box that a gate measures. It is reached by SSH alone, so a version with no agent can be measured too. */
record GateBox(Ssh ssh) {
    EngineProfile engine() throws IOException {
        var manifest = Manifest.parse(output("cat \"$1\"", Manifest.PATH).getBytes(UTF_8));
        return Engine.profileOf(manifest.engine(), output("[ ! -e \"$1\" ] || cat \"$1\"", EngineProfile.PATH));
    }

    /** "gpu" or "cpu". */
    String device() throws IOException {
        return output("cat \"$1\"", "/run/1bit/device").strip();
    }

    /** Sends a file, unless the box has one at that path. */
    void put(Path file, String path) throws IOException {
        if (!output("[ ! -e \"$1\" ] || echo there", path).isEmpty()) {
            return;
        }
        try (var meter = Progress.meter(ssh.host() + ": sending " + file.getFileName(), Files.size(file))) {
            run(
                    "mkdir -p \"${1%%/*}\"; cat >\"$1.part\"; [ $(stat -c %%s \"$1.part\") = %d ]; chmod 755 \"$1.part\"; mv \"$1.part\" \"$1\""
                            .formatted(Files.size(file)),
                    path,
                    out -> Files.copy(file, meter.counting(out)));
        }
    }

    /** Moves a file from the box to this host. */
    void take(String path, Path target) throws IOException {
        var copy = new ProcessBuilder(ssh.command(shell("cat \"$1\"; rm \"$1\"", path)))
                .redirectOutput(target.toFile())
                .start();
        copy.getOutputStream().close();
        var errors = IOUtils.toString(copy.getErrorStream(), UTF_8);
        if (copy.onExit().join().exitValue() != 0) {
            throw new IOException("cannot copy %s from %s:%s".formatted(path, ssh.host(), Text.tail(errors, 4)));
        }
    }

    /** A shell that holds the GPU lock, and whose mounts are its own. */
    Process measuringShell() throws IOException {
        return new ProcessBuilder(ssh.command(List.of("exec", "1bit-gpu-lock", "unshare", "--mount", "sh")))
                .redirectErrorStream(true)
                .start();
    }

    /** Makes room: a box keeps only the last file that was sent to a folder. */
    void removeSiblings(String path) throws IOException {
        output("for file in \"${1%/*}\"/*; do [ \"$file\" = \"$1\" ] || rm -f \"$file\"; done", path);
    }

    /** A shell in the root that a file on the box holds. Its mounts end with it. */
    Process shellIn(String rootFile) throws IOException {
        var script = """
        mkdir -p /run/1bit-gate; mount -t erofs -o ro "$1" /run/1bit-gate; cd /run/1bit-gate
        for folder in dev proc sys var; do mount --rbind /$folder $folder; done
        for folder in run tmp var/cache/1bit-serve; do mount -t tmpfs none $folder; done
        exec chroot . sh""";
        var command = new ArrayList<>(List.of("exec", "unshare", "--mount"));
        command.addAll(shell(script, rootFile));
        return new ProcessBuilder(ssh.command(command))
                .redirectErrorStream(true)
                .start();
    }

    private String output(String script, String path) throws IOException {
        return run(script, path, _ -> {});
    }

    private String run(String script, String path, IOConsumer<OutputStream> input) throws IOException {
        var output = new StringJoiner("\n");
        var result = ssh.run(shell(script, path), input, output::add);
        if (result.status() != 0) {
            throw new Failed(
                    "cannot use %s on %s:%s".formatted(path, ssh.host(), Text.tail(result.errors(), 4)),
                    "`1bit-os box %s status` says more".formatted(ssh.host()));
        }
        return output.toString();
    }

    private static List<String> shell(String script, String path) {
        return List.of("sh", "-ec", script, "sh", path);
    }
}
