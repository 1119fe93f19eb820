package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.EnumMap;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Reads the counts of tokens out of an answer as it passes, in pieces of any size, and keeps none of its text. The
 * engine's "timings" end each stream even if the client asked for no "usage", so no request has to be changed. An
 * answer is one JSON value or a stream of them, between which the words of server-sent events mean nothing here.
 */
final class TokenCount {
    private enum Key {
        SECTION,
        INDEX,
        TEXT,
        PROMPT,
        UNCACHED,
        CACHED,
        OUTPUT,
        OTHER
    }

    private static final int LONGEST_KEY = 24;

    /** The nesting depth of "usage" and of a choice's "index". A model's output, such as a tool's input, is deeper. */
    private static final int DEEPEST = 3;

    /** This is more choices than an engine can generate in parallel. */
    private static final int MOST_CHOICES = 1024;

    private final boolean hasChoices;
    private final byte[] string = new byte[LONGEST_KEY];
    private final Map<Key, Long> figures = new EnumMap<>(Key.class);
    private final Map<Long, Long> outputOfChoice = new HashMap<>();

    private boolean inString;
    private boolean escaped;
    private int stringLength;
    private int depth;
    private int sectionDepth = -1;
    private Key key = Key.OTHER;
    private long number = -1;
    private boolean eventHasText;
    private long eventsWithText;
    private long input;
    private OptionalLong firstToken = OptionalLong.empty();

    /** {@code hasChoices} is false for Anthropic's answers, where "index" numbers a content block, not a choice. */
    TokenCount(boolean hasChoices) {
        this.hasChoices = hasChoices;
    }

    void read(byte[] piece, int count) {
        for (int place = 0; place < count; place++) {
            if (inString) {
                readInString(piece[place]);
            } else {
                readMark(piece[place]);
            }
        }
    }

    /** The prompt's tokens, including those that the engine had cached. */
    long input() {
        return input;
    }

    /** A stream that was cut short reports no total, so its events are counted: nearly every token has its own. */
    long output(boolean cutShort) {
        long reported = 0;
        for (long tokens : outputOfChoice.values()) {
            reported += tokens;
        }
        return cutShort ? Math.max(reported, eventsWithText) : reported;
    }

    /** When the first text passed, by {@link System#nanoTime}. */
    OptionalLong firstToken() {
        return firstToken;
    }

    private void readInString(byte next) {
        if (next == '"' && !escaped) {
            inString = false;
            eventHasText |= key == Key.TEXT && stringLength > 0;
            return;
        }
        escaped = next == '\\' && !escaped;
        if (stringLength < LONGEST_KEY) {
            string[stringLength++] = next;
        }
    }

    private void readMark(byte next) {
        if (next >= '0' && next <= '9') {
            number = Math.max(number, 0) * 10 + (next - '0');
            return;
        }
        if (number >= 0 && (key == Key.INDEX ? hasChoices && depth <= DEEPEST : depth == sectionDepth)) {
            figures.put(key, number);
        }
        number = -1;
        switch (next) {
            case '"' -> {
                inString = true;
                stringLength = 0;
            }
            case ':' -> key = keyOf(new String(string, 0, stringLength, ISO_8859_1));
            case ',' -> key = Key.OTHER;
            case '{', '[' -> {
                if (++depth <= DEEPEST && key == Key.SECTION) {
                    sectionDepth = depth;
                }
                key = Key.OTHER;
            }
            case '}', ']' -> {
                if (depth == sectionDepth) {
                    sectionDepth = -1;
                }
                if (--depth == 0) {
                    endValue();
                }
            }
            default -> {}
        }
    }

    private static Key keyOf(String name) {
        return switch (name) {
            case "usage", "timings" -> Key.SECTION;
            case "index" -> Key.INDEX;
            case "content", "reasoning_content", "text", "delta", "arguments", "thinking", "partial_json" -> Key.TEXT;
            case "prompt_tokens" -> Key.PROMPT;
            // Where "input_tokens" includes the cached tokens, "timings" comes after it and overrides it.
            case "input_tokens", "prompt_n" -> Key.UNCACHED;
            case "cache_read_input_tokens", "cache_n" -> Key.CACHED;
            case "completion_tokens", "output_tokens", "predicted_n" -> Key.OUTPUT;
            default -> Key.OTHER;
        };
    }

    private void endValue() {
        long prompt = Math.max(figure(Key.PROMPT), figure(Key.UNCACHED) + figure(Key.CACHED));
        input = Math.max(input, prompt);
        long choice = figure(Key.INDEX);
        if (figure(Key.OUTPUT) > 0) {
            outputOfChoice.put(choice % MOST_CHOICES, figure(Key.OUTPUT));
        }
        if (eventHasText && eventsWithText++ == 0) {
            firstToken = OptionalLong.of(System.nanoTime());
        }
        eventHasText = false;
        stringLength = 0;
        figures.clear();
        // An event with only "usage" belongs to the choice before it.
        figures.put(Key.INDEX, choice);
    }

    private long figure(Key which) {
        return figures.getOrDefault(which, 0L);
    }
}
