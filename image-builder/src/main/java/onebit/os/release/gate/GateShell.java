package onebit.os.release.gate;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.base.Text;
import onebit.os.box.Ssh;
import onebit.os.channel.Manifest;
import onebit.os.engine.EngineScript;
import onebit.os.image.DiskImage;
import onebit.os.profile.EngineProfile;
import onebit.os.release.guard.Host;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;
import onebit.os.tree.HostFolder;
import onebit.os.tree.TreePath;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOBiConsumer;
import org.apache.commons.lang3.StringUtils;

/** A shell in an image, on a box or on this host, with the gate's files at hand. It lasts for the whole gate. */
public final class GateShell implements Closeable {
    private static final String ON_BOX = "/var/lib/1bit/gate";
    /** Where the shell may leave files for {@link #take}. */
    static final String WORK = ON_BOX + "/work";

    private static final Duration PATIENCE = Duration.ofHours(1);

    private final Process shell;
    private final Map<Path, String> files;
    private final Optional<DiskImage> local;
    private final EngineProfile engine;
    private final IOBiConsumer<String, Path> taker;
    private final String end = UUID.randomUUID().toString();

    private GateShell(
            Process shell,
            Map<Path, String> files,
            Optional<DiskImage> local,
            EngineProfile engine,
            IOBiConsumer<String, Path> taker) {
        this.shell = shell;
        this.files = files;
        this.local = local;
        this.engine = engine;
        this.taker = taker;
    }

    /** Sends the files that the box lacks, takes its GPU lock, and stops its own engines for as long as this lasts. */
    public static GateShell on(Ssh ssh, GateSettings settings) throws IOException {
        var box = new GateBox(ssh);
        var engine = box.engine();
        var device = box.device();
        var files = new HashMap<Path, String>();
        for (var file : settings.files()) {
            var there = "%s/%s/%s".formatted(ON_BOX, Sha256.of(file), file.getFileName());
            box.put(file, there);
            files.put(file, there);
        }
        Progress.step("Taking the GPU lock of " + ssh.host());
        return new GateShell(box.measuringShell(), files, Optional.empty(), engine, box::take)
                .prepared(settings, device, """
                trap 'exit 1' HUP PIPE TERM
                trap 'stop_engine; systemctl start --no-block 1bit-serve.service' EXIT
                # The box's own engine could not write beside the compiled GPU code that root had left there.
                systemctl stop 1bit-serve.service && mount -t tmpfs none /var/cache/1bit-serve""");
    }

    /**
     * Opens a shell in another image's root, on the box that this shell has locked. The root is only mounted, so it
     * runs on the box's own Linux kernel and firmware.
     */
    public GateShell besideOn(Ssh ssh, DiskImage image, GateSettings settings, Store store) throws IOException {
        var box = new GateBox(ssh);
        var root = store.scratchFolder().resolve("root");
        image.copyRoot(root, root.resolveSibling("verity"));
        var there = "%s/roots/%s".formatted(ON_BOX, image.rootHash());
        box.removeSiblings(there);
        box.put(root, there);
        return new GateShell(box.shellIn(there), files, Optional.of(image), image.engine(), box::take)
                .prepared(settings, box.device(), "trap 'exit 1' HUP PIPE TERM; trap stop_engine EXIT");
    }

    /** Unpacks the image's root, and enters it in a sandbox that has this host's GPU. */
    public static GateShell local(DiskImage image, GateSettings settings, Store store, Toolbox tools)
            throws IOException {
        image.verifyRoot(store.scratchFolder().resolve("verity"));
        var engine = image.engine();
        var root = store.scratchFolder();
        Progress.step("Unpacking " + image.file());
        DiskImage.withRoot(image.file(), tree -> {
            HostFolder.write(tree.filter(path -> !path.matches("/usr/lib/(modules|firmware)(/.*)?")), root);
            return root;
        });
        var work = store.scratchFolder();
        var sandbox = tools.sandboxOf(root).readOnly(Path.of("/sys"), "/sys").writable(work, WORK);
        if (Files.isDirectory(root.resolve("opt"))) {
            sandbox = sandbox.readOnly(root.resolve("opt"), "/opt");
        }
        for (var device : List.of("/dev/kfd", "/dev/dri")) {
            if (Files.exists(Path.of(device))) {
                sandbox = sandbox.device(Path.of(device), device);
            }
        }
        var files = new HashMap<Path, String>();
        for (var file : settings.files()) {
            var there = "/gate/%d/%s".formatted(files.size(), file.getFileName());
            sandbox = sandbox.readOnly(file, there);
            files.put(file, there);
        }
        var shell = sandbox.start(List.of("sh"), builder -> builder.redirectErrorStream(true));
        return new GateShell(
                        shell,
                        files,
                        Optional.of(image),
                        engine,
                        (path, target) -> Files.move(
                                work.resolve(TreePath.name(path)), target, StandardCopyOption.REPLACE_EXISTING))
                .prepared(settings, Host.THIS.hasTheGpu() ? "gpu" : "cpu", ":");
    }

    private GateShell prepared(GateSettings settings, String device, String more) throws IOException {
        var path = settings.tools().stream()
                .filter(files::containsKey)
                .map(tool -> StringUtils.substringBeforeLast(files.get(tool), "/") + ":")
                .collect(joining());
        var result = run("device=%s\nPATH=%s:$PATH\nengine_environment() { %s:; }\n%s\n%s"
                .formatted(
                        Text.shellWord(device),
                        Text.shellWord(path + engine.toolFolder()),
                        new EngineScript(engine).exports(device.equals("gpu")),
                        Io.resource(GateShell.class, "bench.sh"),
                        more));
        if (result.status() != 0) {
            close();
            throw new Failed(
                    "cannot prepare the gate:" + Text.tail(result.text(), 5), "check that this is a 1bit OS image");
        }
        return this;
    }

    EngineProfile engine() {
        return engine;
    }

    boolean usesGpu() throws IOException {
        return run("[ \"$device\" = gpu ]").status() == 0;
    }

    /** Moves a file from {@link #WORK} to this host. */
    void take(String path, Path target) throws IOException {
        taker.accept(path, target);
    }

    boolean isLocal() {
        return local.isPresent();
    }

    /** The path at which this shell sees one of the settings' files, quoted for the shell. */
    String word(Path file) {
        return Text.shellWord(requireNonNull(files.get(file)));
    }

    GateReport.Subject subject() throws IOException {
        return GateReport.Subject.of(
                Manifest.parse(run("cat " + Manifest.PATH).text().getBytes(UTF_8)),
                local.isPresent()
                        ? local.orElseThrow().commandLine()
                        : run("cat /proc/cmdline").text());
    }

    /** A sandbox may not be allowed to read the Linux kernel's log, so a local gate reads it on the host. */
    ToolOutput kernelLog() throws IOException {
        if (local.isEmpty()) {
            return run("dmesg");
        }
        var process = new ProcessBuilder("/bin/sh", "-c", "dmesg || journalctl --quiet --dmesg --no-pager | grep .")
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        var text = IOUtils.toString(process.getInputStream(), UTF_8);
        return new ToolOutput(process.onExit().join().exitValue(), text);
    }

    ToolOutput run(String script) throws IOException {
        var task = Task.start(() -> {
            var in = shell.outputWriter(UTF_8);
            in.write("{ %s\n} </dev/null 2>&1; printf '\\n%s %%s\\n' $?\n".formatted(script, end));
            in.flush();
            var text = new StringBuilder();
            for (String line;
                    (line = shell.inputReader(UTF_8).readLine()) != null;
                    text.append(line).append('\n')) {
                if (line.startsWith(end)) {
                    return new ToolOutput(
                            Integer.parseInt(line.substring(end.length()).strip()),
                            text.toString().strip());
                }
            }
            throw new IOException("the gate's shell has exited" + Text.tail(text.toString(), 3));
        });
        if (!task.finishesWithin(PATIENCE)) {
            shell.destroyForcibly();
            throw new IOException("it gave no answer for an hour");
        }
        return task.await();
    }

    @Override
    public void close() throws IOException {
        IOUtils.closeQuietly(shell.getOutputStream());
        Task.start(() -> shell.onExit().join()).finishesWithin(Duration.ofMinutes(1));
        shell.destroyForcibly();
    }
}
