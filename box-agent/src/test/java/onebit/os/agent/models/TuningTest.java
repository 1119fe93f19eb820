package onebit.os.agent.models;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import onebit.os.agent.testing.Mishap;
import onebit.os.agent.testing.TestBox;
import onebit.os.api.ModelRequest;
import onebit.os.base.Json;
import onebit.os.model.SetupFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** `model tune` on a box whose engine is as fast as the test says. RealTuningTest has the real engine. */
@Tag("slow")
class TuningTest extends ModelScene {
    private static final ModelRequest.Tune TUNE = new ModelRequest.Tune("new", Optional.empty());

    private final Set<List<String>> runningTogether = ConcurrentHashMap.newKeySet();
    private volatile String fastest = "1024";
    private volatile TestBox measured;
    private HttpServer engine;

    @BeforeEach
    void startEngine() throws IOException {
        // As the serve script does, so that no other process has this address.
        long pid = ProcessHandle.current().pid();
        var host = "127.%d.%d.%d".formatted(64 + pid / 65_536, pid / 256 % 256, pid % 256);
        engine = HttpServer.create(new InetSocketAddress(InetAddress.ofLiteral(host), 8001), 0, "/", this::answer);
        engine.start();
    }

    @AfterEach
    void stopEngine() {
        engine.stop(0);
    }

    private void answer(HttpExchange exchange) throws IOException {
        var request = Json.MAPPER.readTree(exchange.getRequestBody());
        runningTogether.add(measured.engines.running());
        var options = measured.engines.optionsOf("new");
        var batch = options.getFirst().equals("--ubatch-size") ? options.get(1) : "512";
        var timings = Map.of(
                "prompt_n", request.path("prompt").size(), "prompt_per_second", batch.equals(fastest) ? 120 : 100);
        var reply = Json.MAPPER.writeValueAsBytes(
                Map.of("tokens", List.of(1, 2, 3), "timings", timings, "choices", List.of(Map.of("text", "same"))));
        exchange.sendResponseHeaders(200, reply.length);
        try (var out = exchange.getResponseBody()) {
            out.write(reply);
        }
    }

    private void prepare(TestBox box) throws IOException {
        measured = box;
        servingOld(box).plant("new", false);
        box.write("/run/1bit-engines/new/host", engine.getAddress().getHostString() + "\n");
    }

    private static Optional<Integer> tuned(TestBox box) throws IOException {
        return SetupFile.read(box.path(STATE + "models/new")).flatMap(SetupFile::tunedBatch);
    }

    @Test
    void theWinnerIsKeptUntilAnotherBeatsIt() throws IOException {
        prepare(box);
        assertThat(box.call(TUNE).text()).contains("20 % faster").endsWith("new now has a batch of 1024.");
        assertThat(runningTogether).containsExactly(List.of("new"));
        assertThat(box.engines.ready()).containsExactly("old");
        assertThat(box.path(STATE + "models/new/options")).hasContent("--ctx-size\n2048");

        box.call(use("new", 1500));
        assertThat(box.engines.optionsOf("new")).containsExactly("--ubatch-size", "1024", "--ctx-size", "1500");
        assertThat(box.call(TUNE).text()).endsWith("new keeps a batch of 1024.");
        fastest = "512";
        box.call(TUNE);
        assertThat(box.engines.optionsOf("new")).containsExactly("--ctx-size", "1500");
    }

    @Test
    void whatCannotBeTunedIsRefusedBeforeAnyModelIsUnloaded() throws IOException {
        prepare(box);
        assertThatThrownBy(() -> box.call(new ModelRequest.Tune("new", Optional.of(4096))))
                .hasMessageContaining("a context of 2048");
        assertThatThrownBy(() -> box.call(new ModelRequest.Tune("../old", Optional.empty())))
                .hasMessageContaining("has no model");
        assertThatThrownBy(() -> new ModelRequest.Tune("new", Optional.of(0))).hasMessageContaining("out of range");
        box.write(STATE + "models/new/options", "-ub\n64\n");
        assertThatThrownBy(() -> box.call(TUNE)).hasMessageContaining("its options set a batch size");
        assertThat(box.engines.log).isEmpty();
    }

    @Test
    void aFailureChangesNothingAndTheModelsComeBack() throws IOException {
        prepare(box);
        box.engines.badOptions.add("1024");
        assertThat(box.call(TUNE).text())
                .contains("failed: error: invalid argument")
                .endsWith("keeps a batch of 512.");
        box.engines.failing.put("new", "device lost");
        assertThatThrownBy(() -> box.call(TUNE)).hasMessageContainingAll("could not be measured", "device lost");
        assertThat(tuned(box)).isEmpty();
        assertThat(box.engines.ready()).containsExactly("old");
    }

    @Test
    void anInterruptedTuningLeavesTheBoxServing() throws IOException {
        fastest = "256";
        var mishap = new Mishap(
                this::prepare, box -> box.call(new ModelRequest.Tune("new", Optional.of(512))), (box, told) -> {
                    assertThat(box.engines.ready()).containsExactly("old");
                    assertThat(box.path(STATE + "models/new/options")).hasContent("--ctx-size\n2048");
                    if (told == Mishap.Told.DONE) {
                        assertThat(tuned(box)).contains(256);
                    }
                });
        mishap.killTheAgent();
        mishap.fillTheDisk();
    }
}
