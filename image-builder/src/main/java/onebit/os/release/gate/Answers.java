package onebit.os.release.gate;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import onebit.os.base.Json;
import onebit.os.format.Malformed;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.JsonNode;

/** Asks a model questions with known answers, greedily and several times each, and judges the replies. */
final class Answers {
    private static final int REPEATS = 3;
    private static final String CODE = "7341";
    private static final Map<String, String> KNOWN = new TreeMap<>(Map.of(
            "What is the capital of France? Answer in one word.", "Paris",
            "What is 17 * 23? Answer with the number only.", "391",
            "Write a Python function named add that returns the sum of its two arguments.", "def add"));

    /** From a request's body to the server's. */
    private final IOFunction<String, String> server;

    private final Map<String, List<JsonNode>> choices = new LinkedHashMap<>();

    Answers(IOFunction<String, String> server) {
        this.server = server;
    }

    Row.Finding known() throws IOException {
        var misses = new ArrayList<String>();
        for (var question : KNOWN.entrySet()) {
            var reply = ask(question.getKey());
            if (!reply.contains(question.getValue())) {
                misses.add("'%s' is not in '%s'".formatted(question.getValue(), StringUtils.abbreviate(reply, 80)));
            }
        }
        return Row.Finding.judged(
                misses.isEmpty(), misses.isEmpty() ? String.join(", ", KNOWN.values()) : String.join("; ", misses));
    }

    /** Long prompts take other GPU kernels than short ones. */
    Row.Finding needle() throws IOException {
        var records = IntStream.rangeClosed(1, 320)
                .mapToObj(number -> number == 203
                        ? "Record 203: the secret code is " + CODE + "."
                        : "Record %d: the crate on shelf %d was checked and found in order."
                                .formatted(number, number % 9 + 1))
                .collect(joining("\n"));
        var reply = ask(records + "\n\nWhat is the secret code? Answer with the number only.")
                .strip();
        return Row.Finding.judged(
                reply.equals(CODE), "the reply was '%s'".formatted(StringUtils.abbreviate(reply, 80)));
    }

    /** Of all that was asked so far. */
    Row.Finding identical() {
        long differing = choices.values().stream()
                .filter(replies ->
                        replies.stream().map(Answers::text).distinct().count() > 1)
                .count();
        return choices.values().stream()
                        .flatMap(List::stream)
                        .allMatch(choice -> text(choice).isEmpty())
                ? Row.Finding.notRun("there was no reply to compare")
                : Row.Finding.judged(
                        differing == 0,
                        "%d of %d prompts got differing replies in %d runs"
                                .formatted(differing, choices.size(), REPEATS));
    }

    /** JSON has no NaN, so the server writes null for one. */
    Row.Finding finite(ToolOutput serverLog) {
        var logprobs = choices.values().stream()
                .flatMap(List::stream)
                .flatMap(choice -> choice.at("/logprobs/content").valueStream())
                .map(token -> token.path("logprob"))
                .toList();
        long bad = logprobs.stream()
                .filter(value -> !value.isNumber() || !Double.isFinite(value.asDouble()))
                .count();
        var lines = serverLog.nanLines();
        return logprobs.isEmpty() && lines.isEmpty()
                ? Row.Finding.notRun("no reply had logprobs")
                : Row.Finding.judged(
                        bad == 0 && lines.isEmpty(),
                        "%d of %d logprobs are not finite; %d NaN lines in the log"
                                .formatted(bad, logprobs.size(), lines.size()));
    }

    private String ask(String prompt) throws IOException {
        var request = Json.MAPPER.writeValueAsString(Map.of(
                "messages",
                List.of(Map.of("role", "user", "content", prompt)),
                "temperature",
                0,
                "top_k",
                1,
                "seed",
                1234,
                "cache_prompt",
                false,
                "max_tokens",
                96,
                "logprobs",
                true,
                "top_logprobs",
                1,
                "chat_template_kwargs",
                Map.of("enable_thinking", false)));
        var replies = new ArrayList<JsonNode>();
        while (replies.size() < REPEATS) {
            var body = server.apply(request);
            var choice =
                    Malformed.guard("reply", () -> Json.MAPPER.readTree(body)).at("/choices/0");
            Malformed.unless(choice.isObject(), "the engine answered: " + StringUtils.abbreviate(body, 200));
            replies.add(choice);
        }
        choices.put(prompt, replies);
        return text(replies.getFirst());
    }

    private static String text(JsonNode choice) {
        return choice.at("/message/content").asString("");
    }
}
