package onebit.os.agent.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicLong;
import onebit.os.agent.accounts.Accounts.Finished;
import onebit.os.agent.serving.UnitEngines;
import onebit.os.base.Task;
import onebit.os.model.ModelKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Many requests, large ones, and clients and engines that misbehave. */
class GatewayLoadTest extends GatewayCase {
    private static final String HEAD = "POST /x HTTP/1.1\r\n" + KEY + "Content-Length: %d\r\n\r\n";

    @Test
    void manyStreamsEachGetTheirOwnAnswerFromTheirOwnModel() throws IOException {
        store("second", ModelKind.CHAT);
        var second = startEngine("second");
        var clients = new ArrayList<Peer>();
        for (int index = 0; index < 200; index++) {
            clients.add(post("/x", "{\"n\":%d,\"model\":\"%s\"}".formatted(index, index % 2 == 0 ? "real" : "second")));
        }
        for (int index = 0; index < 200; index++) {
            var asked = reached(index % 2 == 0 ? engine : second);
            var number = asked.body().replaceAll("\\D", "");
            asked.beginStream().chunk("<%s from %d>".formatted(number, index % 2));
        }
        for (int index = 0; index < 200; index++) {
            assertThat(clients.get(index).until(">")).endsWith("\n<%d from %d>".formatted(index, index % 2));
            assertThat(root.resolve(UnitEngines.BUSY)).exists();
            clients.get(index).channel().close();
        }
        awaitIdle();
    }

    @Test
    void pastTheQueuesLimitARequestIsRefusedAtOnce() throws IOException {
        var clients = new ArrayList<Peer>();
        for (int index = 0; index < RequestsUnderWay.MOST; index++) {
            clients.add(post(CHAT, HELLO));
        }
        until(() -> leases.held.get() == RequestsUnderWay.MOST);
        assertThat(post(CHAT, HELLO).message()).startsWith("HTTP/1.1 503 ").contains("Retry-After: 1", "queue_full");
        assertThat(get("/v1/models", KEY).head()).startsWith("HTTP/1.1 200 ");

        clients.getFirst().channel().close();
        until(() -> finished.stream().anyMatch(request -> request.status() == 499));
        post(CHAT, HELLO);
        until(() -> leases.given.get() == RequestsUnderWay.MOST + 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"while it sends", "while the model loads", "during the prompt", "during the answer"})
    void aClientThatVanishesFreesAllItHeld(String when) throws Exception {
        if (when.endsWith("loads")) {
            Files.delete(root.resolve("run/1bit-engines/real/api.sock"));
        }
        var client = ask(HEAD.formatted(2) + (when.endsWith("sends") ? "{" : "{}"));
        var asked = when.startsWith("during") ? asked() : null;
        if (when.endsWith("answer")) {
            asked.beginStream().chunk("data: {\"content\":\"a\"}\n\ndata: {\"content\":\"b\"}\n\n");
            client.until("b\"}");
        }
        until(() -> Files.exists(root.resolve(UnitEngines.BUSY)));

        client.channel().close();

        if (asked != null) {
            assertThat(asked.rest()).isEmpty();
        }
        assertThat(finished.take())
                .returns(499, Finished::status)
                .returns(when.endsWith("answer") ? 2L : 0L, Finished::outputTokens);
        awaitIdle();
    }

    /** A frozen engine accepts nothing, so the kernel's queue for it fills. */
    @Test
    void aFrozenEngineHoldsOnlyItsOwnRequests() throws IOException {
        store("frozen", ModelKind.CHAT);
        var socket =
                Files.createDirectories(root.resolve("run/1bit-engines/frozen")).resolve("api.sock");
        var frozen = ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket), 1);
        open.add(frozen);
        var clients = new ArrayList<Peer>();
        for (int index = 0; index < 8; index++) {
            clients.add(post("/x", "{\"model\":\"frozen\"}"));
        }
        until(() -> leases.held.get() == 8);

        var other = post(CHAT, HELLO);
        asked().answer(200, "{}");
        assertThat(other.body()).isEqualTo("{}");

        for (int index = 0; index < 8; index++) {
            var asked = reached(frozen);
            asked.message();
            asked.answer(200, "thawed");
        }
        for (var client : clients) {
            assertThat(client.body()).isEqualTo("thawed");
        }
        assertThat(leases.given).hasValue(9);
    }

    @Test
    void theLargestBodyStaysOutOfTheHeapAndHasNoName() throws IOException {
        var end = "\",\"model\":\"real\"}";
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        var client = ask(HEAD.formatted(Spool.MOST_BYTES) + "{\"a\":\"");
        var filler = ByteBuffer.wrap("x".repeat(1 << 16).getBytes(StandardCharsets.UTF_8));
        long allocated = threads.getTotalThreadAllocatedBytes();
        for (long left = Spool.MOST_BYTES - 6L - end.length(); left > 0; ) {
            left -= client.channel().write(filler.clear().limit((int) Math.min(left, 1 << 16)));
        }
        assertThat(root.resolve("tmp")).isEmptyDirectory();
        client.say(end);

        var asked = reached(engine);
        assertThat(asked.head()).contains("Content-Length: " + Spool.MOST_BYTES);
        for (long left = (long) Spool.MOST_BYTES - end.length(); left > 0; ) {
            left -= asked.channel().read(filler.clear().limit((int) Math.min(left, 1 << 16)));
        }
        assertThat(asked.until("}")).isEqualTo(end);
        assertThat(threads.getTotalThreadAllocatedBytes() - allocated).isLessThan(Spool.MOST_BYTES / 2);
    }

    @Test
    void aBodyPastTheLimitOrTheRoomIsRefusedUnread() throws IOException {
        assertThat(ask(HEAD.formatted(Spool.MOST_BYTES + 1)).message())
                .startsWith("HTTP/1.1 413 ")
                .contains("100 MiB");

        var senders = new ArrayList<Peer>();
        for (int index = 0; index < Spool.ROOM / Spool.MOST_BYTES; index++) {
            // More than a socket holds, so the gateway has begun to read.
            senders.add(ask(HEAD.formatted(Spool.MOST_BYTES) + " ".repeat(1 << 20)));
        }
        var large = "{" + " ".repeat(Spool.ROOM % Spool.MOST_BYTES) + "}";
        assertThat(ask(HEAD.formatted(large.length())).message())
                .startsWith("HTTP/1.1 503 ")
                .contains("no room");
        post(CHAT, HELLO);
        asked();

        senders.getFirst().channel().close();
        until(() -> finished.stream().anyMatch(request -> request.status() == 499));
        post("/x", large);
        assertThat(reached(engine).head()).contains("Content-Length: " + large.length());
    }

    /** The reader is the slower, so a gateway that kept reading would let the engine run ahead. */
    @Test
    void aSlowClientSlowsOnlyItsOwnEngineConnection() throws IOException {
        long length = 32 << 20;
        var client = post(CHAT, HELLO);
        var asked = asked().say("HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n".formatted(length));
        client.head();
        var sent = new AtomicLong();
        var sending = Task.start(() -> {
            while (sent.get() < length) {
                sent.addAndGet(asked.channel().write(ByteBuffer.allocate(1 << 16)));
            }
            return true;
        });

        var other = post(CHAT, HELLO);
        asked().answer(200, "{}");
        assertThat(other.body()).isEqualTo("{}");

        var buffer = ByteBuffer.allocateDirect(4096);
        long mostHeld = 0;
        for (long received = 0; received < length; received += client.channel().read(buffer.clear())) {
            mostHeld = Math.max(mostHeld, sent.get() - received);
        }
        sending.await();
        assertThat(mostHeld).isLessThan(8 << 20);
    }
}
