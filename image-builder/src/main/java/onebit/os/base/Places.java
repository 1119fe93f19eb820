package onebit.os.base;

import java.nio.file.Files;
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

    public static Path keys() {
        return variable("ONEBIT_OS_KEYS").map(Path::of).orElseGet(() -> config().resolve("keys"));
    }

    public static Path config() {
        return xdg("XDG_CONFIG_HOME", ".config");
    }

    public static Path state() {
        return xdg("XDG_STATE_HOME", ".local/state");
    }

    /** Under sudo, the home of the user who called it: that is where their files are. */
    public static Path userHome() {
        var caller = variable("SUDO_HOME")
                .or(() -> variable("SUDO_USER").map("/home/"::concat).filter(home -> Files.isDirectory(Path.of(home))));
        return caller.map(Path::of).orElseGet(Places::ownHome);
    }

    /** A path from a user's file: relative to that file's folder, or starting with ~/. */
    public static Path resolve(Path folder, String path) {
        if (path.indexOf('\0') >= 0) {
            throw new BadInput("a path has a NUL character in it", "remove it");
        }
        return path.startsWith("~/") ? userHome().resolve(path.substring(2)) : folder.resolve(path);
    }

    private static Path ownHome() {
        return Path.of(variable("HOME").orElse(System.getProperty("user.home")));
    }

    /** An environment variable; one that is empty counts as unset. */
    public static Optional<String> variable(String name) {
        return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isBlank());
    }

    private static Path xdg(String name, String underHome) {
        return variable(name)
                .map(Path::of)
                .filter(Path::isAbsolute)
                .orElseGet(() -> ownHome().resolve(underHome))
                .resolve("1bit-os");
    }
}
