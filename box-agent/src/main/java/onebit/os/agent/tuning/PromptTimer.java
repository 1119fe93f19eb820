package onebit.os.agent.tuning;

import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.IntStream;
import onebit.os.agent.serving.LocalHttp;
import onebit.os.base.Json;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** Times a prompt on an engine that is loaded, by the engine's own clock. */
public record PromptTimer(SocketAddress engine) {
    public static final int ANSWER_TOKENS = 24;

    private static final Duration PATIENCE = Duration.ofHours(1);
    private static final int SENTENCES = 64;
    private static final List<String> WORDS = List.of(("river engine garden letter market winter doctor bridge "
                    + "island violin copper lantern harvest theatre compass orchard signal marble forest window "
                    + "pilot kettle canyon ledger meadow furnace anchor parcel saddle comet tunnel quarry")
            .split(" "));

    /** A first, short prompt goes untimed, since the GPU's code for a batch size is compiled at its first use. */
    public Sample measure(int promptTokens, int batch) throws IOException {
        var text = post("/tokenize", Map.of("content", text())).path("tokens");
        if (text.isEmpty()) {
            throw new IOException("the engine could not tokenize the prompt");
        }
        // The text repeats, so the model's next token is clear. Any change of batch size could flip a near tie.
        int period = Math.min(text.size(), promptTokens / 2);
        var prompt = IntStream.range(0, promptTokens)
                .mapToObj(index -> text.get(index % period).asInt(0))
                .toList();
        complete(prompt.subList(0, Math.min(batch, promptTokens)), 1);
        var reply = complete(prompt, ANSWER_TOKENS);
        double speed = reply.at("/timings/prompt_per_second").asDouble(0);
        if (!(speed > 0) || reply.at("/timings/prompt_n").asInt(0) < promptTokens) {
            throw new IOException("the engine did not time the whole prompt");
        }
        return new Sample(speed, reply.at("/choices/0/text").asString(""));
    }

    // Varied words reach many of a model's experts, as a real prompt does.
    private static String text() {
        var random = new Random(1);
        var text = new StringBuilder();
        for (int sentence = 0; sentence < SENTENCES; sentence++) {
            text.append("The %s beside the %s has %d of each %s. "
                    .formatted(word(random), word(random), random.nextInt(1000), word(random)));
        }
        return text.toString();
    }

    private static String word(Random random) {
        return WORDS.get(random.nextInt(WORDS.size()));
    }

    private JsonNode complete(List<Integer> prompt, int tokens) throws IOException {
        return post(
                "/v1/completions",
                Map.of("prompt", prompt, "max_tokens", tokens, "temperature", 0, "cache_prompt", false));
    }

    private JsonNode post(String path, Map<String, ?> body) throws IOException {
        var answer = LocalHttp.send(
                engine, "POST " + path, Optional.empty(), Json.MAPPER.writeValueAsString(body), PATIENCE);
        if (answer.status() != 200) {
            throw new IOException(
                    answer.status() == 0 ? "the engine did not answer" : "the engine answered " + answer.status());
        }
        try {
            return Json.MAPPER.readTree(answer.body());
        } catch (JacksonException e) {
            throw new IOException("the engine's answer is not JSON", e);
        }
    }
}
