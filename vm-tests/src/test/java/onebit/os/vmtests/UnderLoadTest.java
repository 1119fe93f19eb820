package onebit.os.vmtests;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import onebit.os.base.Json;
import onebit.os.base.Task;
import onebit.os.gguf.ProbeModel;
import onebit.os.testing.TestModels;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.testcontainers.images.builder.Transferable;

/** The real nginx, gateway, agent and engines, with two models whose answers tell them apart. */
class UnderLoadTest {
    private static final List<String> MODELS = List.of("plain", "loud");
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static RootContainer box;
    private static URI chat;

    @BeforeAll
    static void start() throws IOException {
        box = new RootContainer();
        box.start();
        box.store("plain", Transferable.of(ProbeModel.gguf()), "--ctx-size", "1024", "--threads", "1");
        box.store("loud", Transferable.of(TestModels.shouting('z')), "--ctx-size", "1024", "--threads", "1");
        box.shell("ln -s models/plain /var/lib/1bit/model");
        box.startAgent();
        chat = box.api("").address().resolve("/v1/chat/completions");
        for (var model : MODELS) {
            box.call("model.load", "{\"name\":\"%s\"}".formatted(model));
        }
        box.awaitHealthy();
    }

    @AfterAll
    static void stop() {
        CLIENT.shutdownNow();
        box.close();
    }

    private static CompletableFuture<HttpResponse<String>> ask(String model, String prompt, String more) {
        var body = """
                {"messages":[{"role":"user","content":"%s"}],"temperature":0%s,"model":"%s"}""".formatted(prompt, more, model);
        return CLIENT.sendAsync(
                HttpRequest.newBuilder(chat)
                        .header("X-Api-Key", RootContainer.KEY)
                        .POST(HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    /** Completes with the check of a streamed answer, which depends on both the letter and the model. */
    private static CompletableFuture<Void> stream(String model, int number) {
        char letter = (char) ('a' + number % 23);
        var expected = ProbeModel.answerAfter(letter).replace('z', model.equals("loud") ? 'Z' : 'z');
        return ask(model, "" + letter, ",\"stream\":true").thenAccept(response -> {
            assertThat(response.body()).endsWith("data: [DONE]\n\n");
            var events = response.body()
                    .lines()
                    .filter(line -> line.startsWith("data: {"))
                    .map(line -> Json.MAPPER.readTree(line.substring("data: ".length())))
                    .toList();
            assertThat(events).allMatch(event -> event.get("model").asString().equals(model));
            assertThat(String.join(
                            "",
                            events.stream()
                                    .map(event ->
                                            event.at("/choices/0/delta/content").asString(""))
                                    .toList()))
                    .isEqualTo(expected);
        });
    }

    private static void signal(String signal, String model) throws IOException {
        box.shell("kill -%s $(cat /run/units/%s.pid)".formatted(signal, model));
    }

    private static void awaitGatewaysConnections(int count) throws IOException {
        Operator.until(
                count + " requests at the engines",
                () -> box.shell("grep /run/1bit-engines/ /proc/net/unix")
                                .lines()
                                .count()
                        >= count);
    }

    /** The engines are frozen until all have arrived, so that they really are under way together. */
    @Test
    void twoHundredStreamsEachGetTheirOwnAnswer() throws IOException {
        for (var model : MODELS) {
            stream(model, 0).join();
            signal("STOP", model);
        }
        var streams = IntStream.range(0, 200)
                .mapToObj(number -> stream(MODELS.get(number % 2), number))
                .toList();
        awaitGatewaysConnections(200);
        for (var model : MODELS) {
            signal("CONT", model);
        }
        streams.forEach(CompletableFuture::join);
    }

    @Test
    void requestsThatFitAloneDoNotFailTogether() {
        var answers = IntStream.range(0, 4)
                .mapToObj(number -> ask("plain", number + "x".repeat(700), ",\"ignore_eos\":true,\"max_tokens\":200"))
                .toList();
        assertThat(answers)
                .allSatisfy(answer -> assertThat(answer.join().body()).contains("\"completion_tokens\":200"));
    }

    @Test
    void requestsThatRaceUnloadsAreAllAnsweredWhole() throws IOException {
        var done = new AtomicBoolean();
        var clients = IntStream.range(0, 3)
                .mapToObj(_ -> Task.start(() -> {
                    int number = 0;
                    while (!done.get()) {
                        stream("loud", number++).join();
                    }
                    return number;
                }))
                .toList();
        try {
            for (int round = 0; round < 4; round++) {
                box.call("model.unload", "{\"name\":\"loud\"}");
                stream("loud", round).join();
            }
        } finally {
            done.set(true);
        }
        assertThat(Task.awaitAll(clients)).allMatch(count -> count > 0);
        assertThat(box.shell("grep -c '^Serving loud' /tmp/loud.log").strip())
                .asInt()
                .isGreaterThan(4);
    }

    @Test
    void anEngineThatFreezesAndIsKilledFailsOnlyTheRequestsThatItHad() throws IOException {
        stream("plain", 0).join();
        signal("STOP", "plain");
        var caught = ask("plain", "a", "");
        stream("loud", 0).join();
        assertThat(box.api("").health(Duration.ofSeconds(30))).isEqualTo(503);

        signal("KILL", "plain");

        assertThat(caught.join().statusCode()).isEqualTo(502);
        assertThat(caught.join().body()).contains("engine_ended");
        stream("plain", 1).join();
    }

    @Test
    void largeBodiesDoNotGrowTheGateway() throws IOException {
        var memory = "grep RssAnon /proc/$(pgrep -f '^/.*Main gateway')/status | tr -dc 0-9";
        stream("plain", 0).join();
        long before = Long.parseLong(box.shell(memory));
        // Each is read to its last word, which no model has.
        assertThat(box.shell("""
                { printf '{"prompt":"'; head -c 90M /dev/zero | tr '\\0' a; printf '","model":"plian"}'; } >/tmp/large
                for _ in 1 2 3 4; do
                    curl -s -H 'X-Api-Key: %s' -o /dev/null -w '%%{http_code} ' -X POST -T /tmp/large http://127.0.0.1:8000/v1/completions &
                done
                wait; rm /tmp/large""".formatted(RootContainer.KEY))).isEqualTo("404 ".repeat(4));
        assertThat(Long.parseLong(box.shell(memory)) - before).as("KiB").isLessThan(45 << 10);
    }
}
