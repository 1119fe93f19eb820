package onebit.os.agent.calls;

import java.io.IOException;
import java.nio.file.Path;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.api.Reply;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Json;
import org.apache.commons.lang3.StringUtils;
import tools.jackson.databind.JsonNode;

/** The jobs on the data partition: a file in jobs/running until a job ends, and then one in jobs/ended. */
public final class JobFiles {
    /** The rollback script has the same pattern. */
    private static final Pattern SECRET = Pattern.compile("\"(token|Authorization)\": \"|://[^/\"]*@");

    private final Path running;
    private final Path ended;

    /** Only root can read the request, which may hold a token. */
    record Running(String version, int starts, JsonNode request) {}

    record Ended(String call, Reply.Outcome outcome) {}

    public JobFiles(Machine machine) {
        running = machine.state("jobs/running");
        ended = machine.state("jobs/ended");
    }

    void write(long id, Running job) throws IOException {
        DurableFiles.write(running.resolve(id + ".json"), Json.pretty(job), DurableFiles.PRIVATE);
    }

    /** On a full disk the outcome is not kept, but the job still ends. */
    void end(long id, Ended job) throws IOException {
        try {
            DurableFiles.write(ended.resolve(id + ".json"), Json.pretty(job), DurableFiles.PRIVATE);
        } finally {
            DurableFiles.delete(running.resolve(id + ".json"));
        }
    }

    /**
     * Call this before leaving a version. No other version resumes its jobs, and one that has no agent would leave
     * their tokens on the disk.
     */
    public void dropThoseWithSecrets() throws IOException {
        for (var file : Io.list(running)) {
            if (SECRET.matcher(DurableFiles.read(file).orElse("")).find()) {
                DurableFiles.delete(file);
            }
        }
    }

    void forget(long id) throws IOException {
        DurableFiles.delete(ended.resolve(id + ".json"));
    }

    SortedMap<Long, Running> running() throws IOException {
        return read(running, Running.class);
    }

    SortedMap<Long, Ended> ended() throws IOException {
        return read(ended, Ended.class);
    }

    private static <T> SortedMap<Long, T> read(Path folder, Class<T> type) throws IOException {
        var jobs = new TreeMap<Long, T>();
        for (var file : Io.list(folder)) {
            try {
                jobs.put(
                        Long.parseLong(StringUtils.substringBefore(DurableFiles.nameOf(file), '.')),
                        Json.read(file, type, "a job"));
            } catch (BadInput | NumberFormatException _) {
                // A half-written or damaged file must not keep the agent from starting, nor keep a token.
                DurableFiles.deleteTree(file);
            }
        }
        return jobs;
    }
}
