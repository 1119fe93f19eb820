package onebit.os.release.gate;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import onebit.os.base.Json;
import onebit.os.base.Malformed;
import org.apache.commons.io.function.IOBiFunction;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.JsonNode;

/**
 * Asks the engine under test, greedily.
 *
 * @param post from a request's path and body to the answer's body
 */
record EngineClient(IOBiFunction<String, String, String> post) {
    /** Users of this GPU have seen the driver's watchdog stop it during prompts of 16,000 tokens and more. */
    static final int LONG_PROMPT_TOKENS = 30_000;

    private static final int ANSWER_TOKENS = 96;
    private static final int REASONING_TOKENS = 8192;

    /** JSON has no NaN, so the server writes null among the {@code logprobs} for one. */
    record Reply(
            String reasoning,
            String text,
            boolean cutOff,
            int promptTokens,
            List<JsonNode> logprobs,
            List<String> tokens) {}

    /** The prompt does not fit the model's context. */
    static final class TooLong extends IOException {
        TooLong(String message) {
            super(message);
        }
    }

    /** Some models reason even when told not to. Only they get more tokens, since a broken engine may never stop. */
    Reply ask(Question question) throws IOException {
        var reply = ask(question, ANSWER_TOKENS);
        return reply.cutOff() && !reply.reasoning().isEmpty() ? ask(question, REASONING_TOKENS) : reply;
    }

    /** Builds a prompt of at least {@link #LONG_PROMPT_TOKENS} tokens, as counted by this model's tokenizer. */
    Question longQuestion() throws IOException {
        int sample = 100;
        int tokens = countTokens(Question.longPrompt(2 * sample)) - countTokens(Question.longPrompt(sample));
        Malformed.unless(tokens >= sample, "the engine's /tokenize gave too few tokens");
        return Question.longPrompt(Math.ceilDiv(LONG_PROMPT_TOKENS * sample, tokens) + 1);
    }

    private int countTokens(Question question) throws IOException {
        return call("/tokenize", Map.of("content", question.prompt()), "/tokens/0")
                .path("tokens")
                .size();
    }

    private Reply ask(Question question, int maxTokens) throws IOException {
        var request = Map.ofEntries(
                Map.entry("messages", List.of(Map.of("role", "user", "content", question.prompt()))),
                Map.entry("temperature", 0),
                Map.entry("top_k", 1),
                Map.entry("seed", 1234),
                Map.entry("cache_prompt", false),
                Map.entry("max_tokens", maxTokens),
                Map.entry("logprobs", true),
                Map.entry("top_logprobs", 1),
                Map.entry("chat_template_kwargs", Map.of("enable_thinking", false)));
        var answer = call("/v1/chat/completions", request, "/choices/0/message");
        var choice = answer.at("/choices/0");
        return new Reply(
                choice.at("/message/reasoning_content").asString(""),
                choice.at("/message/content").asString(""),
                choice.path("finish_reason").asString("").equals("length"),
                answer.at("/usage/prompt_tokens").asInt(0),
                choice.at("/logprobs/content")
                        .valueStream()
                        .map(token -> token.path("logprob"))
                        .toList(),
                choice.at("/logprobs/content")
                        .valueStream()
                        .map(token -> token.path("token").asString(""))
                        .toList());
    }

    private JsonNode call(String path, Object request, String required) throws IOException {
        var body = post.apply(path, Json.MAPPER.writeValueAsString(request));
        var problem = "the engine answered: " + StringUtils.abbreviate(body, 200);
        Malformed.unless(body.startsWith("{"), problem);
        var answer = Malformed.guard("reply", () -> Json.MAPPER.readTree(body));
        if (answer.at("/error/type").asString("").equals("exceed_context_size_error")) {
            throw new TooLong("the prompt has %s tokens, and the model's context is %s"
                    .formatted(answer.at("/error/n_prompt_tokens"), answer.at("/error/n_ctx")));
        }
        Malformed.unless(!answer.at(required).isMissingNode(), problem);
        return answer;
    }
}
