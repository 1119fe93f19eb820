package onebit.os.engine;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import onebit.os.base.Text;

/** How an engine is started on one device. The box adds the model, its name, and the address to listen on. */
public record Launch(Map<String, String> environment, List<String> command) {
    public Launch {
        // In one order, for the script and for cache keys.
        environment = new TreeMap<>(environment);
    }

    /** Shell commands that set the environment, each ending in a semicolon. */
    public String exports() {
        return environment.entrySet().stream()
                .map(variable -> "export %s=%s; ".formatted(variable.getKey(), Text.shellWord(variable.getValue())))
                .collect(joining());
    }

    String shell() {
        return exports() + "exec " + Text.shellWords(command) + " \"$@\"";
    }
}
