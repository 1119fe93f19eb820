package onebit.os.agent.accounts;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import onebit.os.agent.machine.DurableFiles;

/** The stored usage: a file for each day, with lines that add up. The gateway writes them, and the agent reads them. */
public final class UsageFiles {
    public static final String FOLDER = "var/lib/1bit-gateway/usage";

    /** The size limit for the files of all days together. */
    static final int MOST_BYTES = 16 << 20;

    /** Matches only complete lines. A line that a power cut damaged lacks its newline, or has zero bytes in it. */
    private static final Pattern LINE =
            Pattern.compile("(?m)^([!-~]{1,255}) ([!-~]{1,255}) (\\d{1,18}) (\\d{1,18}) (\\d{1,18}) (\\d{1,18})\n");

    /** The key and the model whose usage a line counts. */
    record Subject(String key, String model) {}

    private UsageFiles() {}

    /** The oldest first. Each has its day as its name. */
    static List<Path> days(Path root) throws IOException {
        return DurableFiles.list(root.resolve(FOLDER)).stream()
                .filter(file -> DurableFiles.nameOf(file).matches("\\d{4}-\\d\\d-\\d\\d"))
                .sorted()
                .toList();
    }

    /** The agent is root and these files are the gateway's, so it follows no link, and opens no device or FIFO. */
    static Map<Subject, UsageCount> read(Path file) throws IOException {
        var totals = new LinkedHashMap<Subject, UsageCount>();
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
            return totals;
        }
        try (var in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
            for (var line = LINE.matcher(new String(in.readNBytes(MOST_BYTES), UTF_8)); line.find(); ) {
                var tally = new UsageCount(
                        Long.parseLong(line.group(3)),
                        Long.parseLong(line.group(4)),
                        Long.parseLong(line.group(5)),
                        Long.parseLong(line.group(6)));
                totals.merge(new Subject(line.group(1), line.group(2)), tally, UsageCount::plus);
            }
        } catch (NoSuchFileException _) {
            // The gateway has just deleted this file, which was the oldest.
        }
        return totals;
    }

    static String lines(Map<Subject, UsageCount> tallies) {
        var text = new StringBuilder();
        tallies.forEach((subject, tally) -> text.append("%s %s %d %d %d %d\n"
                .formatted(
                        word(subject.key()),
                        word(subject.model()),
                        tally.requests(),
                        tally.failed(),
                        tally.inputTokens(),
                        tally.outputTokens())));
        return text.toString();
    }

    // A model's folder that was made by hand can have any name.
    private static String word(String name) {
        return name.replaceAll("[^!-~]", "?");
    }
}
