package onebit.os.base;

import java.nio.file.Path;
import java.util.Optional;

/** Where the program's own files and the user's cache are. */
public final class Places {
    private Places() {}

    /** The folder with the built-in overlays, units and lock. The launcher names it. */
    public static Path home() {
        var home = System.getProperty("onebit.home");
        if (home == null) {
            throw new BadInput("the jar was started by itself", "run the 1bit-os launcher instead");
        }
        return Path.of(home);
    }

    public static Path cache() {
        return variable("ONEBIT_OS_CACHE")
                .map(Path::of)
                .orElseGet(() -> xdg("XDG_CACHE_HOME", ".cache"))
                .toAbsolutePath();
    }

    /** An environment variable; one that is empty counts as unset. */
    public static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isBlank());
    }

    private static Path xdg(String name, String underHome) {
        return variable(name)
                .map(Path::of)
                .filter(Path::isAbsolute)
                .orElseGet(() -> Path.of(variable("HOME").orElse(System.getProperty("user.home")), underHome))
                .resolve("1bit-os");
    }
}
