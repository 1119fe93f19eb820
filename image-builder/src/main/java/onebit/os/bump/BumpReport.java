package onebit.os.bump;

import static java.util.stream.Collectors.joining;

import java.util.List;
import onebit.os.base.Markdown;
import onebit.os.base.Text;
import onebit.os.pins.GitSource;
import onebit.os.pins.Pins;
import onebit.os.pins.SourcePin;
import org.apache.commons.lang3.StringUtils;

/**
 * What a bump did.
 *
 * @param commit the commit that it made; empty when nothing changed, or when the definition is in no git repository
 */
public record BumpReport(
        String subject, List<Move> moves, List<String> added, List<String> removed, List<Held> held, String commit) {
    private static final int MAX_COMMITS_SHOWN = 50;

    /**
     * {@code from} is empty for a package that is new or a pin that had no commit, and {@code to} for a package that is
     * gone. The tags are empty unless a pin tracks them.
     */
    public record Move(
            String name,
            String from,
            String to,
            String fromTag,
            String toTag,
            List<GitSource.Commit> commits,
            String note) {
        static Move ofVersions(String name, String from, String to) {
            return new Move(name, from, to, "", "", List.of(), "");
        }

        static Move of(SourcePin from, SourcePin to, List<GitSource.Commit> commits, String note) {
            return new Move(
                    to.name().toString(),
                    from.commit().orElse(""),
                    to.commit().orElseThrow(),
                    from.tag().orElse(""),
                    to.tag().orElse(""),
                    commits,
                    note.strip());
        }

        String summary() {
            return name + " to " + (toTag.isEmpty() ? shortened(to) : toTag);
        }
    }

    /** {@code offered} is what the pin or package would move to without the hold; empty if nothing else is known. */
    public record Held(String name, String at, String offered, String reason) {}

    BumpReport committedAs(String id) {
        return new BumpReport(subject, moves, added, removed, held, id);
    }

    public static String shortened(String value) {
        return Pins.COMMIT.accepts(value) ? value.substring(0, 12) : value;
    }

    /** Leaves out upstream commit subjects, since a host such as GitHub would act on a "fixes #1" in them. */
    String commitMessage() {
        var rows = moves.stream()
                .map(move -> List.of(
                        move.name(),
                        (move.fromTag() + " " + move.from()).strip(),
                        "-> " + (move.toTag() + " " + move.to()).strip()));
        return (subject + "\n\n" + Text.columns(rows)).strip() + "\n";
    }

    /** The body of a pull request. */
    public String markdown() {
        var text = new StringBuilder("## " + subject + "\n");
        if (!moves.isEmpty()) {
            text.append('\n')
                    .append(Markdown.table(
                            List.of("pin", "from", "to"),
                            moves.stream()
                                    .map(move -> List.of(
                                            move.name(),
                                            tagged(move.fromTag(), move.from()),
                                            tagged(move.toTag(), move.to())))));
        }
        moves.forEach(move -> describe(move, text));
        if (!moves.isEmpty() || !added.isEmpty() || !removed.isEmpty()) {
            text.append("\n### Architectures\n\n- Added: %s\n- Removed: %s\n".formatted(list(added), list(removed)));
        }
        if (!held.isEmpty()) {
            text.append("\n### Held\n\n")
                    .append(Markdown.table(
                            List.of("pin", "held at", "held back from", "why"),
                            held.stream()
                                    .map(one -> List.of(
                                            one.name(),
                                            code(one.at()),
                                            code(one.offered()),
                                            Markdown.plain(one.reason())))));
        }
        return text.toString();
    }

    private static void describe(Move move, StringBuilder text) {
        var commits = move.commits();
        if (commits.isEmpty() && move.note().isEmpty()) {
            return;
        }
        var count = move.from().isEmpty() ? "recorded" : Text.count(commits.size(), "commit");
        text.append("\n### %s: %s\n\n".formatted(move.name(), count));
        if (!move.note().isEmpty()) {
            text.append(Markdown.plain(move.note())).append(commits.isEmpty() ? "\n" : "\n\n");
        }
        text.append(listOf(commits));
    }

    public static String listOf(List<GitSource.Commit> commits) {
        return Markdown.list(
                commits.stream()
                        .map(one -> code(one.id()) + " " + code(StringUtils.abbreviate(one.subject(), 120)))
                        .toList(),
                MAX_COMMITS_SHOWN);
    }

    private static String list(List<String> names) {
        return names.isEmpty() ? "none" : names.stream().map(BumpReport::code).collect(joining(", "));
    }

    private static String tagged(String tag, String commit) {
        return tag.isEmpty() ? code(commit) : code(tag) + (commit.isEmpty() ? "" : " at " + code(commit));
    }

    private static String code(String value) {
        return Markdown.code(shortened(value));
    }
}
