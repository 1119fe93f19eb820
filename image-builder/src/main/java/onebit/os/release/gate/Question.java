package onebit.os.release.gate;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.IntStream;

/**
 * A prompt whose right answer is known.
 *
 * @param name what a base stores its reply under
 * @param alone whether a right reply holds nothing else
 */
record Question(String name, String prompt, String expected, boolean alone) {
    static final List<Question> KNOWN = List.of(
            new Question("capital", "What is the capital of France? Answer in one word.", "Paris", false),
            new Question("product", "What is 17 * 23? Answer with the number only.", "391", false),
            new Question(
                    "function",
                    "Write a Python function named add that returns the sum of its two arguments.",
                    "def add",
                    false));

    /** About 7,000 tokens. Long prompts take other GPU kernels than short ones. */
    static final Question NEEDLE = hiddenCode("needle", 1, 320, 203, true);

    /** From the worst to the best. */
    enum Grade {
        EMPTY,
        WRONG,
        AMONG_OTHER_WORDS,
        RIGHT
    }

    /** Each record's number has four digits, so that all are equally long. */
    static Question longPrompt(int records) {
        return hiddenCode("long", 1000, records, 1000 + records * 2 / 3, false);
    }

    private static Question hiddenCode(String name, int first, int records, int place, boolean alone) {
        var code = "7341";
        var text = IntStream.range(first, first + records)
                .mapToObj(number -> number == place
                        ? "Record %d: the secret code is %s.".formatted(number, code)
                        : "Record %d: the crate on shelf %d was checked and found in order."
                                .formatted(number, number % 9 + 1))
                .collect(joining("\n"));
        return new Question(name, text + "\n\nWhat is the secret code? Answer with the number only.", code, alone);
    }

    Grade grade(String reply) {
        if (!reply.contains(expected)) {
            return reply.isBlank() ? Grade.EMPTY : Grade.WRONG;
        }
        return !alone || reply.strip().equals(expected) ? Grade.RIGHT : Grade.AMONG_OTHER_WORDS;
    }
}
