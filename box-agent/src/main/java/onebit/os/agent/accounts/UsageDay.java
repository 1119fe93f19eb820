package onebit.os.agent.accounts;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import onebit.os.agent.accounts.UsageFiles.Subject;
import onebit.os.agent.machine.DurableFiles;

/** One day's file. Lines are appended with no flush, and now and then the file is replaced by their sums. */
final class UsageDay {
    /** How many bytes may be appended before the file is replaced by its sums. */
    static final int MOST_APPENDED = 128 << 10;

    private final Path file;
    private final Map<Subject, UsageCount> totals;
    private long appended;

    /** Whether the file is known to have all the totals and no partial line. It is false until the first rewrite. */
    private boolean isSound;

    UsageDay(Path file) throws IOException {
        this.file = file;
        totals = UsageFiles.read(file);
    }

    /** If this throws, the counts stay in memory and the next call stores them. */
    void add(Map<Subject, UsageCount> tallies) throws IOException {
        tallies.forEach((subject, tally) -> totals.merge(subject, tally, UsageCount::plus));
        var lines = UsageFiles.lines(tallies);
        appended += lines.length();
        if (isSound && appended <= MOST_APPENDED) {
            isSound = false;
            Files.writeString(file, lines, StandardOpenOption.APPEND);
            isSound = true;
        } else {
            sumUp();
        }
    }

    void sumUp() throws IOException {
        isSound = false;
        DurableFiles.write(file, UsageFiles.lines(totals), DurableFiles.PRIVATE);
        appended = 0;
        isSound = true;
    }
}
