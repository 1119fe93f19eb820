package onebit.os.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import onebit.os.base.Failed;
import onebit.os.base.Io;
import onebit.os.base.Lazy;
import onebit.os.base.Task;
import onebit.os.base.Text;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.io.input.ProxyInputStream;

/**
 * Namespaces for one command, the same for root and for other users: it is user 0 without any capability, sees only
 * what it is given, and has no network unless asked. Each method returns a changed copy.
 */
public final class Sandbox {
    // Linux kills a sandbox when the thread that started it exits, so one permanent thread starts them all.
    private static final ExecutorService STARTER =
            Executors.newSingleThreadExecutor(Thread.ofPlatform().daemon().factory());

    private static final List<String> ISOLATION = List.of(
            "--unshare-all",
            "--unshare-user",
            "--uid",
            "0",
            "--gid",
            "0",
            "--cap-drop",
            "ALL",
            "--hostname",
            "1bit-os",
            "--die-with-parent",
            "--new-session",
            "--proc",
            "/proc",
            "--dev",
            "/dev",
            "--perms",
            "1777",
            "--dir",
            "/tmp",
            "--chdir",
            "/");
    private static final Map<String, String> ENVIRONMENT =
            Map.of("PATH", "/usr/sbin:/usr/bin", "HOME", "/root", "LC_ALL", "C.UTF-8", "TZ", "UTC");

    private final List<String> bubblewrap;
    private final List<String> options;

    /** A command's exit status, and all that it printed on both streams. */
    public record Result(int status, String output) {}

    Sandbox(List<String> bubblewrap) {
        this(bubblewrap, ISOLATION);
    }

    private Sandbox(List<String> bubblewrap, List<String> options) {
        this.bubblewrap = bubblewrap;
        this.options = options;
    }

    public Sandbox readOnly(Path source, String inside) {
        return with("--ro-bind", source.toAbsolutePath().toString(), inside);
    }

    public Sandbox writable(Path source, String inside) {
        return with("--bind", source.toAbsolutePath().toString(), inside);
    }

    public Sandbox device(Path source, String inside) {
        return with("--dev-bind", source.toString(), inside);
    }

    public Sandbox symlink(String inside, String target) {
        return with("--symlink", target, inside);
    }

    public Sandbox env(String name, String value) {
        return with("--setenv", name, value);
    }

    public Sandbox hostNetwork() {
        return with("--share-net");
    }

    /** {@code redirects} may set where the three streams go; by default they are pipes. */
    public Process start(List<String> command, Consumer<ProcessBuilder> redirects) throws IOException {
        var builder = new ProcessBuilder(Stream.of(bubblewrap, options, List.of("--"), command)
                .flatMap(List::stream)
                .toList());
        builder.environment().clear();
        builder.environment().putAll(ENVIRONMENT);
        redirects.accept(builder);
        return Task.on(STARTER, builder::start).await();
    }

    public Result attempt(List<String> command) throws IOException {
        var process = start(command, builder -> builder.redirectErrorStream(true));
        try (var output = process.getInputStream()) {
            process.getOutputStream().close();
            var text = new String(output.readAllBytes(), UTF_8);
            return new Result(exitStatus(process, () -> text), text);
        } finally {
            kill(process);
        }
    }

    /** Pipes a stream through a command. Reading the end of the result throws if the command failed. */
    public InputStream filter(InputStream input, String... command) throws IOException {
        var process = start(List.of(command), _ -> {});
        var fed = Task.start(() -> {
            try (var in = process.getOutputStream()) {
                return Io.copy(input, in);
            }
        });
        var complaint = new Lazy<>(
                () -> IOUtils.toString(process.getErrorStream(), UTF_8).strip());
        return new ProxyInputStream(new BufferedInputStream(process.getInputStream(), 64 * 1024)) {
            @Override
            protected void afterRead(int count) throws IOException {
                if (count < 0) {
                    if (exitStatus(process, complaint::get) != 0) {
                        throw new IOException(complaint.get());
                    }
                    fed.await();
                }
            }

            @Override
            public void close() {
                kill(process);
            }
        };
    }

    /** The output of a command that is expected to succeed. */
    public String run(String... command) throws IOException {
        var result = attempt(List.of(command));
        if (result.status() != 0) {
            throw new Failed(
                    "%s ended with status %d:%s".formatted(command[0], result.status(), Text.tail(result.output(), 20)),
                    "run `1bit-os doctor` to check this host");
        }
        return result.output();
    }

    /** Ends a sandbox and all that runs in it. What it has printed can still be read. */
    public static void kill(Process process) {
        // Bubblewrap's child sets its parent-death signal only after its setup, so it must be killed directly.
        while (process.isAlive() && process.children().findAny().isEmpty()) {
            LockSupport.parkNanos(1_000_000);
        }
        if (process.isAlive()) {
            process.children().forEach(ProcessHandle::destroyForcibly);
            process.toHandle().destroyForcibly();
        }
    }

    /** Waits for a sandboxed command. Throws instead if the host refused to create the sandbox. */
    public static int exitStatus(Process process, IOSupplier<String> output) throws IOException {
        int status = process.onExit().join().exitValue();
        if (status != 0 && output.get().matches("(?s)bwrap: [^\n]*(namespace|uid map|not permitted).*")) {
            throw UserNamespaces.refusal(output.get().strip());
        }
        return status;
    }

    private Sandbox with(String... more) {
        return new Sandbox(
                bubblewrap, Stream.concat(options.stream(), Stream.of(more)).toList());
    }
}
