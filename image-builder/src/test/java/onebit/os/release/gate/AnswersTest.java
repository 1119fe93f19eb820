package onebit.os.release.gate;

import static onebit.os.release.gate.GateOutputTest.recorded;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import onebit.os.base.Json;
import org.apache.commons.io.function.IOFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The replies were recorded from Debian's llama-server 0.7.0: one of the probe, and one of SmolLM2 with a template
 * that makes it reason first.
 */
class AnswersTest {
    private static String reply(String request) {
        var text = request.contains("France")
                ? "Paris."
                : request.contains("17 * 23") ? "391" : request.contains("Python") ? "def add(a, b):" : "7341 ";
        return recorded("reply.json").replace("\"xyz\"", '"' + text + '"');
    }

    private static Answers answers(IOFunction<String, String> server, Map<String, String> base) {
        return new Answers(new EngineClient((_, body) -> server.apply(body)), base);
    }

    private static List<Row.Result> judge(IOFunction<String, String> server, String log) throws IOException {
        var answers = answers(server, Map.of());
        return Stream.of(answers.known(), answers.needle(), answers.identical(), answers.finite(new ToolOutput(0, log)))
                .map(Row.Finding::result)
                .toList();
    }

    @Test
    void eachFaultOfAModelFailsItsOwnRow() throws IOException {
        var count = new AtomicInteger();

        assertThat(judge(AnswersTest::reply, "loaded nano.gguf")).hasToString("[PASS, PASS, PASS, PASS]");
        assertThat(judge(request -> reply(request).replace("Paris", "Lyon"), ""))
                .hasToString("[FAIL, PASS, PASS, PASS]");
        // An engine that fails above some 2,000 tokens.
        assertThat(judge(request -> request.length() > 8000 ? recorded("reply.json") : reply(request), ""))
                .hasToString("[PASS, FAIL, PASS, PASS]");
        assertThat(judge(request -> reply(request).replace("391", "391 " + count.incrementAndGet()), ""))
                .hasToString("[PASS, PASS, FAIL, PASS]");
        assertThat(judge(request -> reply(request).replaceFirst("\"logprob\":0.0", "\"logprob\":null"), ""))
                .hasToString("[PASS, PASS, PASS, FAIL]");
        assertThat(judge(AnswersTest::reply, "logits: -nan")).hasToString("[PASS, PASS, PASS, FAIL]");
        assertThat(judge(request -> reply(request).replace("\"logprobs\"", "\"other\""), ""))
                .hasToString("[PASS, PASS, PASS, SKIP]");
    }

    @ParameterizedTest
    @CsvSource({
        "7341, It is 12., PASS",
        "It is 7341., The code is 7341., WARN",
        "It is 7341., It is 12., WARN",
        "It is 13., It is 12., WARN",
        "It is 7341., 7341, FAIL",
        "It is 12., The code is 7341., FAIL",
        "'', '', FAIL"
    })
    void aMissFailsUnlessTheBaseDidNoBetter(String reply, String base, Row.Result result) throws IOException {
        var answers = answers(request -> reply(request).replace("7341 ", reply), Map.of("needle", base));

        assertThat(answers.needle().result()).isEqualTo(result);
    }

    @Test
    void aSharedMissIsReportedAndExcusesNoOther() throws IOException {
        var base = Map.of("capital", "Paris", "product", "421");
        IOFunction<String, String> badAtSums = request -> reply(request).replace("391", "431");

        assertThat(answers(badAtSums, base).known())
                .isEqualTo(new Row.Finding(
                        Row.Result.WARN, "Paris; the reply was '431', not '391' (the base's was '421'); def add"));
        assertThat(answers(request -> badAtSums.apply(request).replace("Paris", "Lyon"), base)
                        .known()
                        .result())
                .isEqualTo(Row.Result.FAIL);
        assertThat(new Row("kat", Row.Result.WARN, 0, "").countsAgainst()).isFalse();
    }

    @Test
    void aModelThatReasonsFirstHasRoomToAnswer() throws IOException {
        IOFunction<String, String> reasoner =
                request -> Json.MAPPER.readTree(request).get("max_tokens").asInt() < 3000
                        ? recorded("reply-reasoning.json")
                        : reply(request);

        assertThat(judge(reasoner, "")).hasToString("[PASS, PASS, PASS, PASS]");
        assertThat(answers(_ -> recorded("reply-reasoning.json"), Map.of()).needle())
                .isEqualTo(Row.Finding.failed("it was still reasoning about '7341' when its tokens ran out"));
    }

    /** An engine whose tokens are all equally long, and whose reply a test may change. */
    private static Row.Finding longPrompt(int tokenLength, UnaryOperator<String> change) throws IOException {
        var engine = new EngineClient((path, body) -> {
            var request = Json.MAPPER.readTree(body);
            int tokens = request.findValue("content").asString().length() / tokenLength;
            return path.equals("/tokenize")
                    ? Json.pretty(Map.of("tokens", Collections.nCopies(tokens, 1)))
                    : change.apply(reply(body).replace("\"prompt_tokens\":2", "\"prompt_tokens\":" + tokens));
        });
        return new Answers(engine, Map.of()).longPrompt();
    }

    @Test
    void theLongPromptHasThirtyThousandTokensWithAnyTokenizer() throws IOException {
        for (int length = 1; length <= 6; length++) {
            assertThat(longPrompt(length, reply -> reply).detail()).matches("30[01]\\d\\d tokens; 7341");
        }
        assertThat(longPrompt(4, reply -> reply.replaceFirst("prompt_tokens\":\\d+", "prompt_tokens\":8192")))
                .isEqualTo(Row.Finding.failed("the engine read only 8192 tokens of the prompt"));
        assertThatThrownBy(() -> longPrompt(4, _ -> "curl: (52) Empty reply from server"))
                .hasMessageContaining("Empty reply from server");
    }
}
