package onebit.os.release.guard;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import onebit.os.base.Progress;
import onebit.os.base.Task;

/**
 * The processes of a step. They are known by a mark in their environment, which a daemon keeps when it leaves its
 * parent, and by descent, which holds for one that clears its environment.
 */
final class ProcessTree {

    private final String entry;
    private final Set<ProcessHandle> known = new HashSet<>();

    // Each process is looked at once, since a step is watched for hours.
    private final Set<ProcessHandle> seen = new HashSet<>();

    ProcessTree(String mark) {
        entry = Progress.GUARD_MARK + "=" + mark + "\0";
    }

    void add(ProcessHandle process) {
        known.add(process);
    }

    /** Resident bytes, without the file-backed pages that Linux can evict. */
    long memory() {
        return 1024
                * members().stream()
                        .map(process -> Path.of("/proc/" + process.pid() + "/status"))
                        .mapToLong(status -> Host.number(status, "RssAnon:").orElse(0)
                                + Host.number(status, "RssShmem:").orElse(0))
                        .sum();
    }

    /** Uses the shell's kill, since Java can send only the signals that end a process. */
    void signal(String name) throws IOException {
        var command = new ArrayList<>(List.of("/bin/sh", "-c", "kill -s \"$0\" \"$@\" 2>/dev/null", name));
        members().forEach(process -> command.add(Long.toString(process.pid())));
        new ProcessBuilder(command).start().onExit().join();
    }

    /** Kills in repeated rounds, since a process can fork while its siblings die. */
    void end() throws IOException {
        for (int round = 0; round < 100; round++) {
            seen.clear();
            var members = members();
            if (members.isEmpty()) {
                return;
            }
            members.forEach(ProcessHandle::destroyForcibly);
            Task.sleep(Duration.ofMillis(20));
        }
    }

    private List<ProcessHandle> members() {
        var others = ProcessHandle.allProcesses().filter(seen::add).toList();
        seen.removeIf(process -> !process.isAlive());
        others.stream().filter(this::isMarked).forEach(known::add);
        var parents = new HashMap<ProcessHandle, ProcessHandle>();
        others.forEach(process -> process.parent().ifPresent(parent -> parents.put(process, parent)));
        for (boolean grew = true; grew; ) {
            grew = known.addAll(others.stream()
                    .filter(process -> parents.containsKey(process) && known.contains(parents.get(process)))
                    .toList());
        }
        known.removeIf(process -> !process.isAlive() || isZombie(process));
        return List.copyOf(known);
    }

    private boolean isMarked(ProcessHandle process) {
        return Host.lines(Path.of("/proc/" + process.pid() + "/environ")).stream()
                .anyMatch(line -> line.contains(entry));
    }

    private static boolean isZombie(ProcessHandle process) {
        return Host.lines(Path.of("/proc/" + process.pid() + "/status")).contains("State:\tZ (zombie)");
    }
}
