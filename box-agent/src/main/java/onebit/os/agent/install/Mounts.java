package onebit.os.agent.install;

import java.nio.file.Path;

/** Where the other disk's ESP and data partition are mounted. */
record Mounts(Path esp, Path data) {
    /** As {@link Machine#state}, for the other disk. */
    Path state(String name) {
        return data.resolve("lib/1bit").resolve(name);
    }
}
