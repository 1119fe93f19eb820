package onebit.os.agent.update;

import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.agent.calls.Context;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.machine.PartitionTables;
import onebit.os.api.Reply;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Malformed;
import onebit.os.base.WebClient;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;

/**
 * Proves that this version could take the next one, since a box that cannot update cannot be repaired from afar. It
 * fetches a sample release over loopback. The sample has its root only as a patch, and its key was thrown away.
 */
public final class UpdaterCheck {
    private static final ReleaseName SAMPLE = new ReleaseName("sample", "stock", "1");

    private UpdaterCheck() {}

    /** Throws with the reason. It writes only in /run, and an image whose updates are off has nothing to prove. */
    public static void run(Machine machine, PartitionTables tables) throws IOException {
        if (!Keyring.isIn(machine)) {
            return;
        }
        var folder = machine.run("updater-check");
        try {
            Malformed.unless(Keyring.of(machine).size() > 0, "its keyring holds no key");
            tables.slotOf(PartitionTables.bootDisk(machine), machine.image().version());
            if (machine.image()
                    .updateUrl()
                    .filter(url -> url.startsWith("https:"))
                    .isPresent()) {
                WebClient.loadTls();
            }
            DurableFiles.deleteTree(folder);
            fetchSample(Files.createDirectories(folder));
        } catch (RuntimeException | LinkageError e) {
            // A class or module that is missing from the runtime is what this is most likely to find.
            throw new IOException(e instanceof Failure failure ? failure.problem() : e.toString(), e);
        } finally {
            DurableFiles.deleteTree(folder);
        }
    }

    private static void fetchSample(Path folder) throws IOException {
        var http = HttpServer.create(
                new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), 0), 0, "/", UpdaterCheck::serve);
        http.start();
        try {
            var server = new ReleaseServer(
                    "http://127.0.0.1:" + http.getAddress().getPort(),
                    Optional.empty(),
                    new Keyring(sample("trusted.pgp")));
            var channel = server.channel(Channel.STABLE, SAMPLE);
            var release = server.folderOf(channel);
            var old = sample("old");
            var base = new ReleaseDownload.Base(
                    SAMPLE.version(), _ -> (long) old.length, (_, target, _) -> Files.write(target, old));
            // Fail with a failed patch's own reason. The fallback to the whole file would only report it missing.
            Context strict = progress -> {
                if (progress instanceof Reply.Step step) {
                    throw new Failed(step.text(), "");
                }
            };
            new ReleaseDownload(
                            channel.release(), release.checksums(), folder, Optional.of(release), base, _ -> {}, strict)
                    .run();
        } finally {
            http.stop(0);
        }
    }

    private static void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            var name = StringUtils.substringAfterLast(exchange.getRequestURI().getPath(), '/');
            if (UpdaterCheck.class.getResource("sample/" + name) == null) {
                exchange.sendResponseHeaders(404, -1);
                return;
            }
            var bytes = sample(name);
            if (exchange.getRequestMethod().equals("HEAD")) {
                exchange.getResponseHeaders().set("Content-Length", String.valueOf(bytes.length));
                exchange.sendResponseHeaders(200, -1);
            } else {
                exchange.sendResponseHeaders(200, bytes.length);
                exchange.getResponseBody().write(bytes);
            }
        }
    }

    private static byte[] sample(String name) throws IOException {
        return IOUtils.toByteArray(requireNonNull(UpdaterCheck.class.getResource("sample/" + name)));
    }
}
