package onebit.os.agent.calls;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.List;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.JobRequest;
import onebit.os.api.Reply;
import onebit.os.api.SystemRequest;
import onebit.os.api.Wire;
import onebit.os.base.Task;
import org.apache.commons.io.IOUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The API as a client meets it, on a real Unix socket. */
class SocketTest {
    private TestBox box;
    private ServerSocketChannel socket;

    @BeforeEach
    void start() throws IOException {
        box = new TestBox().boot();
        socket = ServerSocketChannel.open(StandardProtocolFamily.UNIX)
                .bind(UnixDomainSocketAddress.of(box.path("/run/1bit/agent.sock")));
    }

    @AfterEach
    void stop() throws IOException {
        socket.close();
        box.close();
    }

    private void serve(String rootUser) {
        Task.start(() -> {
            new SocketServer(box.agent.dispatcher, rootUser).serve(socket);
            return true;
        });
    }

    private List<Reply> exchange(String text) throws IOException {
        serve(System.getProperty("user.name"));
        try (var channel = SocketChannel.open(socket.getLocalAddress())) {
            Channels.newOutputStream(channel).write(text.getBytes(UTF_8));
            channel.shutdownOutput();
            return IOUtils.readLines(Channels.newInputStream(channel), UTF_8).stream()
                    .map(line -> Wire.reply(line.getBytes(UTF_8)).orElseThrow())
                    .toList();
        }
    }

    @Test
    void everyCallHasAHandler() {
        assertThat(box.agent.routes.types())
                .containsExactlyInAnyOrderElementsOf(Wire.calls().values());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "reboot",
                "[]",
                "null",
                "{\"call\":\"reboot\"}",
                "{\"api\":2,\"call\":\"reboot\"}",
                "{\"api\":\"1\",\"call\":\"reboot\"}",
                "{\"api\":1}",
                "{\"api\":1,\"call\":{}}",
                "{\"api\":1,\"call\":\"reboto\"}",
                "{\"api\":1,\"call\":\"reboot\"} more",
                "{\"api\":1,\"call\":\"reboot\",\"with\":{\"force\":\"hunter2\"}}",
                "{\"api\":1,\"call\":\"reboot\",\"with\":[1]}",
                "{\"api\":1,\"call\":\"job.follow\"}",
                "{\"api\":1,\"call\":\"job.follow\",\"with\":{\"id\":\"hunter2\"}}",
                "{\"api\":1,\"call\":\"job.follow\",\"with\":{\"id\":null}}",
                "{\"api\":1,\"call\":\"job.follow\",\"with\":{\"id\":9}}"
            })
    void badInputGetsATypedErrorAndTheConnectionGoesOn(String line) throws IOException {
        var replies = exchange(line + "\n{\"api\":1,\"call\":\"job.list\"}\r\n");
        assertThat(replies).hasSize(2);
        assertThat(replies.getFirst()).isInstanceOfSatisfying(Reply.Problem.class, problem -> {
            assertThat(problem.kind()).isEqualTo(Reply.Kind.BAD_INPUT);
            assertThat(problem.problem()).doesNotContain("hunter2", "Exception");
        });
        assertThat(replies.getLast()).isEqualTo(Wire.result(List.of()));
        assertThat(box.systemd.log).doesNotContain("reboot");
    }

    @Test
    void aLineThatIsTooLongOrTooDeepIsRefused() throws IOException {
        assertThat(exchange("[".repeat(100_000) + "\n" + "x".repeat(Wire.MAX_LINE + 1)))
                .map(reply -> ((Reply.Problem) reply).problem())
                .containsExactly("the request is not JSON", "a line of the API is longer than 4.0 MiB");
    }

    @Test
    void anotherUserGetsNothing() throws IOException {
        serve("someone-else");
        assertThatThrownBy(() -> LocalClient.call(onTheHost(), new JobRequest.ListJobs(), _ -> {}))
                .hasMessageContaining("only root");
    }

    @Test
    void theGatewayGetsOnlyWhatThePageNeeds() {
        var dispatcher = box.agent.dispatcher;
        assertThat(dispatcher.answer(new SystemRequest.PowerOff(), Dispatcher.Caller.GATEWAY, _ -> {}))
                .isInstanceOf(Reply.Problem.class);
        assertThat(dispatcher.answer(new SystemRequest.Reboot(), Dispatcher.Caller.GATEWAY, _ -> {}))
                .isInstanceOf(Reply.Result.class);
        assertThat(box.systemd.log).contains("reboot").doesNotContain("poweroff");
    }

    private Machine onTheHost() {
        return new Machine(box.path("/"), box.image, box.systemd, box.time);
    }
}
