package onebit.os.toml;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.toml.TomlMapper;

/** One table of a TOML file that a user may have written. Every error message names the file and the line. */
public final class TomlTable {
    private static final TomlMapper MAPPER = new TomlMapper();

    private final Path file;
    private final List<String> lines;
    private final JsonNode node;
    private final String name;
    private final int firstLine;
    private final boolean hasSecrets;

    /** What a value must look like, as a pattern and in words. */
    public record Form(Pattern pattern, String description) {
        public static final Form ANY = of("(?s).*", "text");

        public static Form of(String regex, String description) {
            return new Form(Pattern.compile(regex), description);
        }

        public boolean accepts(String value) {
            return pattern.matcher(value).matches();
        }
    }

    private TomlTable(Path file, List<String> lines, JsonNode node, String name, int firstLine, boolean hasSecrets) {
        this.file = file;
        this.lines = lines;
        this.node = node;
        this.name = name;
        this.firstLine = firstLine;
        this.hasSecrets = hasSecrets;
    }

    public static TomlTable read(Path file) {
        return parse(file, TextFile.read(file));
    }

    /** {@code file} is only for messages. */
    public static TomlTable parse(Path file, String text) {
        try {
            return new TomlTable(file, text.lines().toList(), MAPPER.readTree(text), "", 0, false);
        } catch (JacksonException e) {
            var line = e.getLocation() == null ? "" : ":" + e.getLocation().getLineNr();
            // Past its first words, the parser's message can quote the line, which may hold a secret.
            var reason = e.getOriginalMessage().replaceFirst("(?s)\\s*[^A-Za-z -].*", "");
            throw new BadInput(
                    "%s%s: not valid TOML: %s%s".formatted(file, line, reason, lookAlikeIn(text, e)),
                    "correct that line; text goes in straight quotes, as in name = \"value\", and each key may appear only once");
        }
    }

    // Word processors and web pages insert look-alike quotes and spaces, which are hard to see in an editor.
    private static String lookAlikeIn(String text, JacksonException e) {
        int line = e.getLocation() == null ? 1 : Math.max(1, e.getLocation().getLineNr());
        return text.lines()
                .skip(line - 1L)
                .limit(1)
                .flatMap(wrong -> Pattern.compile("[\\p{Z}\\p{Cf}\\p{Pi}\\p{Pf}&&[^ ]]")
                        .matcher(wrong)
                        .results())
                .map(odd -> "; the line has a " + Character.getName(odd.group().codePointAt(0)))
                .findFirst()
                .orElse("");
    }

    /** For a file in which a misplaced value may be a secret. Type errors then do not quote the value. */
    public TomlTable withSecrets() {
        return new TomlTable(file, lines, node, name, firstLine, true);
    }

    /** Refuses every other key, suggesting the nearest of these. */
    public TomlTable allowing(String... known) {
        var allowed = List.of(known);
        for (var key : keys()) {
            if (!allowed.contains(key)) {
                // TOML reads [llama.cpp] as a table within a table.
                var dotted = allowed.stream()
                        .filter(one -> one.startsWith(key + "."))
                        .findFirst();
                if (dotted.isPresent()) {
                    throw bad(key, "a name with a dot needs quotes", "write \"" + dotted.orElseThrow() + "\"");
                }
                throw bad(
                        key,
                        "unknown key '%s'%s".formatted(key, name.isEmpty() ? "" : " in [" + name + "]"),
                        Text.nearest(key, allowed)
                                .map(nearest -> "write '" + nearest + "'")
                                .orElse("remove or move it; the keys here are " + String.join(", ", allowed)));
            }
        }
        return this;
    }

    public List<String> keys() {
        return List.copyOf(node.propertyNames());
    }

    public boolean holdsOnlyTables() {
        return !node.isEmpty() && node.valueStream().allMatch(JsonNode::isObject);
    }

    /** Empty when the file has no such table. */
    public TomlTable table(String key) {
        var table =
                typed(key, JsonNode::isObject, "a table, as in [" + key + "]").orElseGet(MAPPER::createObjectNode);
        return new TomlTable(file, lines, table, name.isEmpty() ? key : name + "." + key, lineOf(key), hasSecrets);
    }

    /** An array of tables. */
    public List<TomlTable> tables(String key) {
        var start = Pattern.compile("\\s*(\\{|\\[\\[\\s*(.*\\.)?" + Pattern.quote(key) + ").*");
        var tables = new ArrayList<TomlTable>();
        int line = lineOf(key) - 1;
        for (var item : list(key, JsonNode::isObject, "a list of tables")) {
            line = search(line + 1, start.asMatchPredicate());
            tables.add(new TomlTable(file, lines, item, key, line, hasSecrets));
        }
        return tables;
    }

    /** A list of tables, in which a text stands for a table that has only {@code textKey}. */
    public List<TomlTable> tablesOrTexts(String key, String textKey) {
        var tables = new ArrayList<TomlTable>();
        for (var item :
                list(key, value -> value.isObject() || value.isString(), "a list of quoted texts or of tables")) {
            var table = item.isObject() ? item : MAPPER.createObjectNode().set(textKey, item);
            var text = table.path(textKey).isString() ? table.path(textKey).asString() : "";
            tables.add(new TomlTable(
                    file, lines, table, key, search(lineOf(key), line -> line.contains(text)), hasSecrets));
        }
        return tables;
    }

    /** A list of one may be written without its brackets. */
    public List<String> oneOrMoreStrings(String key, Form form) {
        return node.path(key).isString() ? List.of(requiredString(key, form)) : strings(key, form);
    }

    public Optional<String> string(String key, Form form) {
        return typed(key, JsonNode::isString, "text in quotes").map(value -> checked(key, value.asString(), form));
    }

    /** Like {@link #string}, but error messages never quote the value. */
    public Optional<String> secret(String key, Form form) {
        var value = node.get(key);
        if (value != null && !(value.isString() && form.accepts(value.asString()))) {
            throw bad(key, "this is not valid for " + key, "give, in quotes, " + form.description());
        }
        return Optional.ofNullable(value).map(JsonNode::asString);
    }

    public String requiredString(String key, Form form) {
        return string(key, form).orElseThrow(() -> missing(key));
    }

    public List<String> strings(String key, Form form) {
        return list(key, JsonNode::isString, "a list of quoted texts, as in [\"a\", \"b\"]").stream()
                .map(value -> checked(key, value.asString(), form))
                .toList();
    }

    public boolean flag(String key, boolean fallback) {
        return typed(key, JsonNode::isBoolean, "true or false, without quotes")
                .map(JsonNode::asBoolean)
                .orElse(fallback);
    }

    public long number(String key, long min, long max) {
        return typed(
                        key,
                        value -> value.isIntegralNumber()
                                && value.canConvertToLong()
                                && value.asLong() >= min
                                && value.asLong() <= max,
                        "a whole number from %d to %d".formatted(min, max))
                .orElseThrow(() -> missing(key))
                .asLong();
    }

    public BadInput bad(String key, String problem, String fix) {
        return new BadInput(where(key) + ": " + problem, fix);
    }

    /** {@code FILE:LINE} of a key. */
    public String where(String key) {
        return file + ":" + (lineOf(key) + 1);
    }

    /** {@code FILE:LINE} of one value of a key, which may be a list over many lines. */
    public String where(String key, String value) {
        return file + ":"
                + (search(lineOf(key), line -> line.contains('"' + value + '"') || line.contains("'" + value + "'"))
                        + 1);
    }

    private BadInput missing(String key) {
        return bad(key, "'%s' is missing".formatted(key), "add it");
    }

    private String checked(String key, String value, Form form) {
        if (!form.accepts(value)) {
            throw new BadInput(
                    "%s: '%s' is not valid for %s"
                            .formatted(where(key, value), StringUtils.abbreviate(value, 200), key),
                    "give " + form.description());
        }
        return value;
    }

    private List<JsonNode> list(String key, Predicate<JsonNode> itemFits, String expected) {
        return typed(key, value -> value.isArray() && value.valueStream().allMatch(itemFits), expected)
                .map(value -> value.valueStream().toList())
                .orElse(List.of());
    }

    private Optional<JsonNode> typed(String key, Predicate<JsonNode> fits, String expected) {
        var value = node.get(key);
        if (value != null && !fits.test(value)) {
            throw bad(key, "'%s' cannot be %s".formatted(key, described(value)), "make it " + expected);
        }
        return Optional.ofNullable(value);
    }

    // A table or a list may have a secret in it.
    private String described(JsonNode value) {
        if (value.isContainer()) {
            return value.isObject() ? "a table" : value.path(0).isObject() ? "a list of tables" : "this list";
        }
        return hasSecrets ? "a value of this kind" : StringUtils.abbreviate(value.toString(), 80);
    }

    /** Counted from 0. Jackson's TOML parser keeps no positions, so the key is looked for from its table's line on. */
    public int lineOf(String key) {
        return search(
                firstLine,
                Pattern.compile("^([^#]*[\\[{,.])?\\s*[\"']?" + Pattern.quote(key) + "[\"']?\\s*[=.\\]]")
                        .asPredicate());
    }

    private int search(int from, Predicate<String> wanted) {
        return IntStream.range(from, lines.size())
                .filter(line -> wanted.test(lines.get(line)))
                .findFirst()
                .orElse(from);
    }
}
