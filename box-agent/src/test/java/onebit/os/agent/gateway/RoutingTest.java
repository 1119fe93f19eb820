package onebit.os.agent.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.model.ModelKind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which engine a request reaches, and the list of models. */
class RoutingTest extends GatewayCase {
    private static final String CODER = "Qwen3-Coder-30B-Q4_K_M";
    private static final String EMBED = "/v1/embeddings";

    private final Map<String, ServerSocketChannel> engines = new HashMap<>();

    @BeforeEach
    void storeMore() throws IOException {
        engines.put("real", engine);
        add(CODER, ModelKind.CHAT);
        add("gpt-oss", ModelKind.CHAT);
        add("embed", ModelKind.EMBEDDING);
        write("var/lib/1bit/removed-models", "mistral\n");
    }

    private void add(String model, ModelKind kind) throws IOException {
        store(model, kind);
        engines.put(model, startEngine(model));
    }

    private static String naming(String model) {
        return "{\"messages\":[],\"model\":\"%s\"}".formatted(model);
    }

    private void assertGoes(String path, String name, String model) throws IOException {
        var client = post(path, naming(name));
        var asked = reached(engines.get(model));
        assertThat(asked.body()).isEqualTo(naming(model));
        asked.answer(200, "{}");
        assertThat(client.head()).contains("X-1bit-Model: " + model + "\r\n");
    }

    private String refusal(int status, String path, String name) throws IOException {
        var answer = post(path, naming(name)).message();
        assertThat(answer).as(name).startsWith("HTTP/1.1 " + status);
        return Json.MAPPER
                .readTree(answer.substring(answer.indexOf('{')))
                .at("/error/message")
                .asString();
    }

    @Test
    void aStoredNameGetsItsModelAndAForeignOneTheDefaultOfItsKind() throws IOException {
        assertGoes(CHAT, CODER, CODER);
        assertGoes("/tokenize", "embed", "embed");
        for (var foreign :
                List.of("", "gpt-4o", "gpt-4", "gpt-5", "o3", "claude-sonnet-4-5", "probe", "../real/x", "千问")) {
            assertGoes(CHAT, foreign, "real");
        }
        assertGoes(EMBED, "text-embedding-3-small", "embed");
    }

    @Test
    void aNearMissAndARemovedModelGetTheList() throws IOException {
        for (var slip : List.of(
                "qwen3-coder-30b-q4_k_m",
                "Qwen3-Coder",
                "Qwen3-Codre-30B-Q4_K_M",
                CODER + ".gguf",
                "lab/" + CODER + ":latest")) {
            assertThat(refusal(404, CHAT, slip)).contains("Did you mean '" + CODER + "'?");
        }
        assertThat(refusal(404, CHAT, "mistral"))
                .isEqualTo("The model 'mistral' was removed from this box. The box has: real (chat), " + CODER
                        + " (chat), embed (embedding), gpt-oss (chat)");
        assertNoEngineWasAsked();
    }

    @Test
    void aModelOfAnotherKindIsNotLoaded() throws IOException {
        assertThat(refusal(400, CHAT, "embed")).startsWith("embed is not for chat.");
        assertThat(refusal(400, EMBED, "real")).startsWith("real is not for embedding.");
        assertThat(refusal(404, "/rerank", "")).startsWith("This box has no model for reranking");
        assertNoEngineWasAsked();

        // As the first version stored it, when the one model in use could be of any kind.
        Files.delete(root.resolve("var/lib/1bit/models/real/setup"));
        assertGoes("/rerank", "", "real");
    }

    @Test
    void anExactNameWinsOverAPatternAndAPatternMindsTheKind() throws IOException {
        write("var/lib/1bit/models/" + CODER + "/aliases", "claude-*\nmistral\n");
        write("var/lib/1bit/models/gpt-oss/aliases", "*\nclaude-*-haiku*\nclaude-2\n");
        assertGoes("/v1/messages", "claude-opus", CODER);
        assertGoes("/v1/messages", "claude-3-haiku-2024", "gpt-oss");
        assertGoes("/v1/messages", "claude-haiku", CODER);
        assertGoes("/v1/messages", "claude-2", "gpt-oss");
        assertGoes(CHAT, "mistral", CODER);
        assertGoes(CHAT, "real", "real");
        assertGoes(CHAT, "gpt-4o", "gpt-oss");
        assertGoes(CHAT, "", "real");
        assertGoes(EMBED, "text-embedding-3-small", "embed");
    }

    @Test
    void strictRoutingRefusesOnlyForeignNames() throws IOException {
        assertGoes(CHAT, "gpt-4o", "real");
        write("run/1bit/strict-routing", "");
        assertThat(refusal(404, CHAT, "gpt-4o")).startsWith("The model 'gpt-4o' is not on this box. The box has: real");
        assertThat(refusal(404, CHAT, "x".repeat(5000))).hasSizeLessThan(400);
        assertThat(refusal(400, CHAT, "x".repeat(1 << 20))).hasSizeLessThan(400);
        assertGoes(CHAT, "", "real");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3950, 3975, 70_000, 3_000_000})
    void theNameCountsWhereverItStands(int padding) throws IOException {
        var form =
                "\uFEFF{\"model\":\"embed\",\"messages\":[{\"model\":\"real\",\"c\":\"é\\\"%s\"}] ,\n\"mod\\u0065l\" : \"%s\" ,\"z\":1}";
        write("var/lib/1bit/models/gpt-oss/aliases", "fast\n");
        post(CHAT, form.formatted("x".repeat(padding), "f\\u0061st"));
        assertThat(reached(engines.get("gpt-oss")).body()).isEqualTo(form.formatted("x".repeat(padding), "gpt-oss"));
    }

    @Test
    void aQueryAndAFormNameAModelToo() throws IOException {
        get("/props?a=b&model=gpt%2Doss", KEY);
        assertThat(reached(engines.get("gpt-oss")).head()).startsWith("GET /props?");

        var form = """
                --b\r
                Content-Disposition: form-data; name="file"; filename="model"\r
                \r
                real\r
                --b\r
                Content-Disposition: form-data; name="model"\r
                \r
                gpt-oss\r
                --b--\r
                """;
        ask(posting("/v1/audio/transcriptions", form)
                .replace(KEY, KEY + "Content-Type: multipart/form-data; boundary=b\r\n"));
        assertThat(reached(engines.get("gpt-oss")).body()).isEqualTo(form);
    }

    @Test
    void aKeptConnectionServesOnlyItsOwnModel() throws IOException {
        var client = post(CHAT, HELLO);
        var first = asked().answer(200, "1");
        client.message();
        client.say(posting(CHAT, naming("gpt-oss")));
        assertThat(reached(engines.get("gpt-oss")).body()).contains("gpt-oss");
        assertThat(first.rest()).isEmpty();
    }

    @Test
    void besideAModelTheProbeAnswersOnlyByName() throws IOException {
        engines.put("probe", startEngine("probe"));
        assertGoes(CHAT, "probe", "probe");
        assertGoes(CHAT, "gpt-4o", "real");
        assertThat(get("/v1/models", KEY).body()).doesNotContain("probe");

        Files.delete(root.resolve("var/lib/1bit/model"));
        Io.deleteTree(root.resolve("var/lib/1bit/models"));
        assertGoes(CHAT, "gpt-4o", "probe");
        assertThat(Json.MAPPER.readTree(get("/v1/models", KEY).body()).findValuesAsString("id"))
                .containsExactly("probe");
    }

    @Test
    void theListLoadsNothingAndHasTheDefaultFirst() throws IOException {
        write("var/lib/1bit/models/embed/aliases", "text-*\n");
        assertThat(Json.MAPPER.readTree(get("/v1/models", KEY).body()).findValuesAsString("id"))
                .containsExactly("real", CODER, "embed", "gpt-oss");
        assertThat(get("/v1/models/text-large", KEY).body().replaceAll("\"created\":\\d{10},", ""))
                .isEqualTo("""
                        {"id":"embed","object":"model","owned_by":"1bit-os","kind":"embedding","default":true,\
                        "aliases":["text-*"],"pictures":false,"meta":{"n_ctx":4096}}""");
        assertThat(get("/v1/models", KEY + "anthropic-version: 2023-06-01\r\n").body())
                .contains("\"has_more\":false", "\"type\":\"model\",\"display_name\":\"real\"");
        assertThat(get("/v1/models/gpt-4o", KEY).message())
                .startsWith("HTTP/1.1 404 ")
                .contains("model_not_found");
        assertNoEngineWasAsked();
    }
}
