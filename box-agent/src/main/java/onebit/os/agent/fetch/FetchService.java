package onebit.os.agent.fetch;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import onebit.os.agent.calls.Routes;
import onebit.os.agent.machine.Journal;
import onebit.os.api.Wire;
import onebit.os.base.BadInput;
import onebit.os.base.Http;
import onebit.os.base.Io;
import onebit.os.base.IoErrors;
import onebit.os.base.Json;
import onebit.os.base.Retries;
import onebit.os.base.Task;
import onebit.os.model.HuggingFace;
import onebit.os.model.ModelSources;

/** 1bit-download.service: the worker's end of its socket. */
public final class FetchService {
    private static final Duration IDLE = Duration.ofMinutes(1);

    private final Path root;
    private final Fetcher fetcher;
    private final AtomicInteger open = new AtomicInteger();

    public FetchService(Path root, Fetcher fetcher) {
        this.root = root;
        this.fetcher = fetcher;
    }

    public static int run(Path root) throws IOException {
        if (!(System.inheritedChannel() instanceof ServerSocketChannel socket)) {
            throw new BadInput(
                    "the worker was started without its socket", "run: systemctl start 1bit-download.socket");
        }
        new FetchService(root, new DirectFetcher(HuggingFace.ofUser().endpoint())).serve(socket, IDLE);
        return 0;
    }

    /** Returns once idle, so that the process exits with its memory and any token. systemd keeps the socket open. */
    public void serve(ServerSocketChannel socket, Duration idle) throws IOException {
        try (var selector = Selector.open()) {
            socket.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
            boolean wanted;
            do {
                wanted = open.get() > 0;
                selector.select(idle.toMillis());
                selector.selectedKeys().clear();
                var channel = socket.accept();
                if (channel != null) {
                    wanted = true;
                    open.incrementAndGet();
                    Task.start(() -> converse(channel));
                }
            } while (wanted);
        }
    }

    private boolean converse(SocketChannel channel) throws IOException {
        try (channel) {
            var line = Wire.readLine(new BufferedInputStream(Channels.newInputStream(channel)));
            var out = Channels.newOutputStream(channel);
            try {
                answer(Json.MAPPER.readValue(line.orElseThrow(EOFException::new), FetchCall.class), out);
            } catch (IOException | RuntimeException e) {
                var problem = Routes.problemOf(e);
                Journal.error(problem.problem());
                Wire.writeLine(out, problem);
            }
            return true;
        } finally {
            open.decrementAndGet();
        }
    }

    private void answer(FetchCall call, OutputStream out) throws IOException {
        Retries.SHARED.forgetFaults();
        switch (call) {
            case FetchCall.Find find -> {
                Journal.info("Looking for " + ModelSources.shown(find.source().source()));
                Wire.writeLine(out, Wire.result(fetcher.find(find.source())));
            }
            case FetchCall.ListRepository list ->
                Wire.writeLine(
                        out, Wire.result(new FetchCall.ListRepository.Answer(fetcher.quantisations(list.source()))));
            case FetchCall.Header header ->
                Wire.writeLine(out, Wire.result(fetcher.header(root.resolve(header.file()))));
            case FetchCall.Open wanted -> send(wanted, out);
        }
    }

    private void send(FetchCall.Open wanted, OutputStream out) throws IOException {
        var shown = Http.shown(wanted.address());
        Journal.info("Fetching %s from byte %d".formatted(shown, wanted.from()));
        try (var body = fetcher.open(wanted.address(), wanted.headers(), wanted.from())) {
            Wire.writeLine(out, Wire.result(body.extent()));
            try {
                Io.copy(body.bytes(), out);
            } catch (IOException e) {
                // An error line would be read as file content. The agent sees the bytes end early, and retries.
                Journal.info("%s: %s".formatted(shown, IoErrors.reason(e)));
            }
        }
    }
}
