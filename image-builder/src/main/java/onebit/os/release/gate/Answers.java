package onebit.os.release.gate;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import onebit.os.release.gate.EngineClient.Reply;
import org.apache.commons.lang3.StringUtils;

/** Asks a model questions with known answers, and judges the replies. */
final class Answers {
    private static final int REPEATS = 3;

    private final EngineClient engine;
    private final Map<String, String> baseReplies;
    /** For each question so far, all its replies. */
    private final List<List<Reply>> asked = new ArrayList<>();

    /** {@code baseReplies} is by the questions' names, and empty for a model that has none stored. */
    Answers(EngineClient engine, Map<String, String> baseReplies) {
        this.engine = engine;
        this.baseReplies = baseReplies;
    }

    Row.Finding known() throws IOException {
        var findings = new ArrayList<Row.Finding>();
        for (var question : Question.KNOWN) {
            findings.add(judge(question, ask(question, REPEATS)));
        }
        var worst = findings.stream()
                .map(Row.Finding::result)
                .max(Comparator.comparingInt(List.of(Row.Result.PASS, Row.Result.WARN, Row.Result.FAIL)::indexOf));
        return new Row.Finding(
                worst.orElseThrow(), findings.stream().map(Row.Finding::detail).collect(joining("; ")));
    }

    Row.Finding needle() throws IOException {
        return judge(Question.NEEDLE, ask(Question.NEEDLE, REPEATS));
    }

    /** Asks only once, since it takes minutes on a large model. */
    Row.Finding longPrompt() throws IOException {
        var question = engine.longQuestion();
        var reply = ask(question, 1);
        if (reply.promptTokens() < EngineClient.LONG_PROMPT_TOKENS) {
            return Row.Finding.failed("the engine read only %d tokens of the prompt".formatted(reply.promptTokens()));
        }
        var finding = judge(question, reply);
        return new Row.Finding(finding.result(), "%d tokens; %s".formatted(reply.promptTokens(), finding.detail()));
    }

    /** Checks that each question which was asked more than once so far got identical replies. */
    Row.Finding identical() {
        var repeated = asked.stream()
                .filter(replies -> replies.size() > 1)
                .map(replies -> replies.stream()
                        .map(reply -> reply.reasoning() + reply.text())
                        .distinct()
                        .toList())
                .toList();
        long differing = repeated.stream().filter(texts -> texts.size() > 1).count();
        return repeated.stream().flatMap(List::stream).allMatch(String::isEmpty)
                ? Row.Finding.notRun("there was no reply to compare")
                : Row.Finding.judged(
                        differing == 0,
                        "%d of %d prompts got differing replies in %d runs"
                                .formatted(differing, repeated.size(), REPEATS));
    }

    Row.Finding finite(ToolOutput serverLog) {
        var logprobs = asked.stream()
                .flatMap(List::stream)
                .flatMap(reply -> reply.logprobs().stream())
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

    /** A wrong answer is only a warning if the base's was no better: the model is at fault then, not the image. */
    private Row.Finding judge(Question question, Reply reply) {
        var grade = question.grade(reply.text());
        if (grade == Question.Grade.RIGHT) {
            return Row.Finding.judged(true, question.expected());
        }
        if (grade == Question.Grade.EMPTY) {
            return Row.Finding.failed(
                    reply.cutOff() && !reply.reasoning().isEmpty()
                            ? "it was still reasoning about '%s' when its tokens ran out".formatted(question.expected())
                            : "the reply was empty, not '%s'".formatted(question.expected()));
        }
        var miss = "the reply was '%s', not '%s'".formatted(shortened(reply.text()), question.expected());
        var base = baseReplies.get(question.name());
        if (base == null) {
            return Row.Finding.failed(miss);
        }
        return new Row.Finding(
                grade.compareTo(question.grade(base)) >= 0 ? Row.Result.WARN : Row.Result.FAIL,
                "%s (the base's was '%s')".formatted(miss, shortened(base)));
    }

    private static String shortened(String reply) {
        return StringUtils.abbreviate(reply.strip(), 80);
    }

    /** Returns the first reply. */
    private Reply ask(Question question, int times) throws IOException {
        var replies = new ArrayList<Reply>();
        while (replies.size() < times) {
            replies.add(engine.ask(question));
        }
        asked.add(replies);
        return replies.getFirst();
    }
}
