package onebit.os.pins;

import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import onebit.os.toml.TomlTable;

/** Edits one pin in the text of pins.toml, and keeps the user's comments, layout and line ends. */
record PinText(Path file, String text) {
    String with(SourcePin old, SourcePin now) {
        var table = TomlTable.parse(file, text).table(old.name().toString());
        var lines = text.split("(?<=\n)", -1);
        var trackKey = old.tag().isPresent() ? "tag" : "branch";
        int trackLine = table.lineOf(trackKey);
        if (old.tag().isPresent() && now.tag().isPresent()) {
            lines[trackLine] = replaced(
                    lines[trackLine], "tag", old.tag().orElseThrow(), now.tag().orElseThrow());
        }
        var commit = now.commit().orElseThrow();
        if (old.commit().isPresent()) {
            int line = table.lineOf("commit");
            lines[line] = replaced(lines[line], "commit", old.commit().orElseThrow(), commit);
        } else {
            lines[trackLine] = followedByCommit(lines[trackLine], trackKey, commit);
        }
        return String.join("", lines);
    }

    private static String replaced(String line, String key, String old, String value) {
        return entry(key, line)
                .replaceFirst(entry -> Matcher.quoteReplacement(entry.group("before")
                        + entry.group("key")
                        + entry.group("value").replaceFirst("(?i)" + Pattern.quote(old), value)));
    }

    private String followedByCommit(String line, String key, String commit) {
        var entry = entry(key, line);
        if (!entry.find()) {
            return line;
        }
        var added = "commit = \"%s\"".formatted(commit);
        boolean inlineTable = entry.group("before").matches(".*[{,]\\s*");
        if (inlineTable) {
            return line.substring(0, entry.end()) + ", " + added + line.substring(entry.end());
        }
        var lineEnd = text.contains("\r\n") ? "\r\n" : "\n";
        return line + (line.endsWith("\n") ? "" : lineEnd) + entry.group("before") + added + lineEnd;
    }

    /** "before" is the indent, and the table's name where the key is dotted or the table inline. */
    private static Matcher entry(String key, String line) {
        return Pattern.compile(
                        "^(?<before>.*?)(?<key>[\"']?%s[\"']?\\s*=\\s*)(?<value>[\"']+[^\"']*[\"']+)".formatted(key))
                .matcher(line);
    }
}
