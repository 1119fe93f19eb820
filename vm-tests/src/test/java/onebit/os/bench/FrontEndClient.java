package onebit.os.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;

/**
 * Prints what each front end adds to the time of an engine that is asked directly. It runs inside the sandbox, on the
 * box's Java, and so uses no library. Its arguments are the row, the key, and the engine's command.
 */
final class FrontEndClient {
    private static final Path ENGINE = Path.of("/tmp/direct.sock");
    private static final Pattern LENGTH = Pattern.compile("(?i)Content-Length: (\\d+)");
    private static final int TOKENS = 500;

    private final List<String> engineCommand = new ArrayList<>();
    private final Side direct;
    private final Side gatewayAlone;
    private final List<Side> sides;

    private interface Timing {
        long nanos(Side side, int round) throws IOException;
    }

    /** A client that keeps its connection for as long as the server does. */
    private static final class Side {
        private final SocketAddress address;
        private final String key;
        private final ByteBuffer answer = ByteBuffer.allocate(1 << 20);
        private SocketChannel channel;

        Side(SocketAddress address, String key) {
            this.address = address;
            this.key = key;
        }

        /** To the answer's last byte. */
        long ask(String model, int tokens, boolean stream) throws IOException {
            var body = """
                    {"model":"%s","messages":[{"role":"user","content":"a"}],"temperature":0,"ignore_eos":true,\
                    "max_tokens":%d,"stream":%b}""".formatted(model, tokens, stream);
            var request = ISO_8859_1.encode("""
                    POST /v1/chat/completions HTTP/1.1\r
                    Host: 127.0.0.1\r
                    Authorization: Bearer %s\r
                    Content-Type: application/json\r
                    Content-Length: %d\r
                    \r
                    %s""".formatted(key, body.length(), body));
            // No side pays for the client's connecting, though the peers close more often.
            connect();
            long start = System.nanoTime();
            channel.write(request);
            receive();
            long nanos = System.nanoTime() - start;
            var text = text(0, answer.position());
            if (stream || text.contains("Connection: close")) {
                channel.close();
            }
            if (!text.contains("\"predicted_n\":" + tokens + ",")) {
                throw new IOException(address + " answered: " + text);
            }
            return nanos;
        }

        private void connect() throws IOException {
            if (channel != null && channel.isOpen()) {
                boolean closedByServer = channel.configureBlocking(false).isOpen() && channel.read(answer.clear()) < 0;
                if (!closedByServer) {
                    channel.configureBlocking(true);
                    return;
                }
                channel.close();
            }
            channel = SocketChannel.open(address);
            if (address instanceof InetSocketAddress) {
                channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
            }
        }

        private void receive() throws IOException {
            answer.clear();
            int headEnd;
            do {
                readMore();
                headEnd = text(0, Math.min(answer.position(), 2048)).indexOf("\r\n\r\n");
            } while (headEnd < 0);
            var length = LENGTH.matcher(text(0, headEnd));
            int end = length.find() ? headEnd + 4 + Integer.parseInt(length.group(1)) : -1;
            while (end < 0 ? !text(answer.position() - 7, 7).equals("\r\n0\r\n\r\n") : answer.position() < end) {
                readMore();
            }
        }

        private void readMore() throws IOException {
            if (channel.read(answer) <= 0) {
                throw new IOException(address + " broke off after: " + text(0, Math.min(answer.position(), 500)));
            }
        }

        private String text(int from, int length) {
            return new String(answer.array(), from, length, ISO_8859_1);
        }

        void awaitAnswer() throws IOException {
            for (long deadline = System.nanoTime() + 60_000_000_000L; ; LockSupport.parkNanos(1_000_000)) {
                try {
                    ask("a", 1, false);
                    return;
                } catch (IOException e) {
                    if (channel != null) {
                        channel.close();
                    }
                    if (System.nanoTime() > deadline) {
                        throw e;
                    }
                }
            }
        }
    }

    private FrontEndClient(String key, List<String> engine) {
        engineCommand.addAll(engine);
        engineCommand.addAll(List.of("--host", ENGINE.toString()));
        direct = new Side(UnixDomainSocketAddress.of(ENGINE), key);
        gatewayAlone = new Side(UnixDomainSocketAddress.of("/run/1bit-gateway/api.sock"), key);
        sides = new ArrayList<>(List.of(direct));
        for (int port : List.of(8000, 8100, 8200, 8300)) {
            sides.add(new Side(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port), key));
        }
    }

    public static void main(String[] arguments) throws IOException {
        Locale.setDefault(Locale.ROOT);
        new FrontEndClient(arguments[1], List.of(arguments).subList(2, arguments.length)).run(arguments[0]);
    }

    private void run(String row) throws IOException {
        var engine = startEngine();
        for (var side : sides) {
            side.awaitAnswer();
        }
        Timing whole = (side, _) -> side.ask("a", 1, false);
        Timing streamed = (side, _) -> side.ask("a", 1, true);
        switch (row) {
            case "request" -> {
                // Before the JVM has compiled the gateway, and then after.
                print("request-cold", "us", added(100, whole), 1e3);
                added(2000, streamed);
                sides.add(gatewayAlone);
                print("request-streamed", "us", added(500, streamed), 1e3);
                print("request", "us", added(500, whole), 1e3);
            }
            case "token" -> {
                Timing allButTheFirst = (side, _) -> side.ask("a", TOKENS + 1, true) - side.ask("a", 1, true);
                added(20, allButTheFirst);
                sides.add(gatewayAlone);
                print("token", "us", added(30, allButTheFirst), 1e3 * TOKENS);
            }
            case "swap" -> {
                engine.destroyForcibly().onExit().join();
                // nginx alone cannot load a model.
                sides.removeLast();
                Timing swap =
                        (side, round) -> side == direct ? timeLoad() : side.ask(round % 2 == 0 ? "b" : "a", 1, false);
                print("swap", "ms", added(10, swap), 1e6);
            }
            default -> throw new IllegalArgumentException(row);
        }
    }

    private Process startEngine() throws IOException {
        Files.deleteIfExists(ENGINE);
        return new ProcessBuilder(engineCommand)
                .redirectErrorStream(true)
                .redirectOutput(new File("/tmp/direct.log"))
                .start();
    }

    /** From an engine's start to its first answer. Stopping the old engine counts against each front end. */
    private long timeLoad() throws IOException {
        long start = System.nanoTime();
        var engine = startEngine();
        direct.awaitAnswer();
        long nanos = System.nanoTime() - start;
        engine.destroyForcibly().onExit().join();
        return nanos;
    }

    /** Each front end's median less the engine's. The sides take turns, in an order that changes. */
    private long[] added(int rounds, Timing timing) throws IOException {
        var samples = new long[sides.size()][rounds];
        var order = new ArrayList<>(sides);
        var random = new Random(1);
        for (int round = 0; round < rounds; round++) {
            Collections.shuffle(order, random);
            for (var side : order) {
                samples[sides.indexOf(side)][round] = timing.nanos(side, round);
                // What a side does after its answer must not slow the next side.
                LockSupport.parkNanos(1_000_000);
            }
        }
        var medians = Arrays.stream(samples)
                .mapToLong(times -> Arrays.stream(times).sorted().toArray()[rounds / 2])
                .toArray();
        return Arrays.stream(medians).skip(1).map(median -> median - medians[0]).toArray();
    }

    private static void print(String name, String unit, long[] nanos, double perUnit) {
        var figures = Arrays.stream(nanos).mapToObj(added -> "%f".formatted(added / perUnit));
        System.out.printf("added %s %s %s%n", name, unit, String.join(" ", figures.toList()));
    }
}
