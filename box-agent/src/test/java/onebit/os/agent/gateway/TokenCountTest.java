package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

/** The answers are llama-server's, less their ids and times. ApisTest counts those of the real one. */
class TokenCountTest {
    private static void assertCounts(boolean hasChoices, String answer, long input, long output) {
        var bytes = answer.getBytes(UTF_8);
        var whole = new TokenCount(hasChoices);
        whole.read(bytes, bytes.length);
        var byByte = new TokenCount(hasChoices);
        for (byte one : bytes) {
            byByte.read(new byte[] {one}, 1);
        }
        for (var count : List.of(whole, byByte)) {
            assertThat(List.of(count.input(), count.output(false))).containsExactly(input, output);
        }
    }

    @Test
    void whatAModelWritesIsNoFigure() {
        assertCounts(true, """
                {"choices":[{"index":0,"message":{"content":"\\"usage\\":{\\"prompt_tokens\\":99}} \\\\"}}],
                 "usage":{"completion_tokens":3,"prompt_tokens":2,"prompt_tokens_details":{"cached_tokens":1}}}""", 2, 3);
        assertCounts(false, """
                {"content":[{"type":"tool_use","input":{"usage":{"prompt_tokens":99}}}],
                 "usage":{"cache_read_input_tokens":1,"input_tokens":4,"output_tokens":3}}""", 5, 3);
        assertCounts(true, "{\"input_tokens\":2}", 0, 0);
    }

    @Test
    void eachChoiceCountsOnceThoughItsFigureComesAgain() {
        assertCounts(true, """
                data: {"choices":[{"index":0,"delta":{"tool_calls":[{"index":5}]}}],"timings":{"cache_n":1,"prompt_n":1,"predicted_n":1}}

                :

                data: {"choices":[{"finish_reason":"stop","index":0,"delta":{}}]}

                data: {"choices":[],"usage":{"completion_tokens":3,"prompt_tokens":2},"timings":{"predicted_n":3,"predicted_ms":0.908}}

                data: {"choices":[{"finish_reason":"stop","index":1,"delta":{}}]}

                data: {"choices":[],"usage":{"completion_tokens":4,"prompt_tokens":2}}

                data: [DONE]

                """, 2, 7);
    }

    @Test
    void aCachedPromptCountsOnce() {
        assertCounts(true, """
                event: response.completed
                data: {"response":{"usage":{"input_tokens":9,"output_tokens":2,"input_tokens_details":{"cached_tokens":8}}},"timings":{"cache_n":8,"prompt_n":1,"predicted_n":2}}

                """, 9, 2);
        assertCounts(false, """
                event: message_start
                data: {"message":{"content":[],"usage":{"cache_read_input_tokens":8,"input_tokens":1,"output_tokens":0}}}

                event: content_block_delta
                data: {"index":1,"delta":{"type":"text_delta","text":"y"}}

                event: message_delta
                data: {"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":3}}

                """, 9, 3);
    }

    @Test
    void theFirstTokenIsTheFirstText() {
        var count = new TokenCount(true);
        var opening = "data: {\"choices\":[{\"delta\":{\"role\":\"assistant\",\"content\":null}}],\"model\":\"a\"}\n\n"
                .getBytes(UTF_8);
        count.read(opening, opening.length);
        assertThat(count.firstToken()).isEmpty();
        var token = "data: {\"choices\":[{\"delta\":{\"reasoning_content\":\"a\"}}]}\n\n".getBytes(UTF_8);
        count.read(token, token.length);
        assertThat(count.firstToken()).isPresent();
        assertThat(count.output(true)).isOne();
    }
}
