package onebit.os.base;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** Where the program's own files and the user's cache are. */
public final class Places {
    private static final String NAME = "1bit-os";

    private Places() {}

    /** The folder with the built-in overlays, units and lock. The launcher names it. */
    public static Path home() {
        var home = System.getProperty("onebit.home");
        if (home == null) {
            throw new BadInput("the jar was started by itself", "run the 1bit-os launcher instead");
        }
        return Path.of(home);
    }

    /** The script that starts this program. */
    public static Path launcher() {
        return home().resolve(NAME);
    }

    /**
     * Under sudo, even with -E, this is root's cache: root-owned files in the caller's would break their next build.
     */
    public static Path cache() {
        return variable("ONEBIT_OS_CACHE")
                .map(Path::of)
                .orElseGet(Places::defaultCache)
                .toAbsolutePath();
    }

    private static Path defaultCache() {
        var cache = xdg("XDG_CACHE_HOME", ".cache");
        return callersHome().filter(cache::startsWith).isPresent()
                ? Path.of(System.getProperty("user.home"), ".cache", NAME)
                : cache;
    }

    /** Under sudo, the usual cache of the user who called it, which is only ever read. */
    public static Optional<Path> callersCache() {
        return callersHome().map(home -> home.resolve(".cache", NAME));
    }

    /** The signing keys' folder. Under sudo it is the caller's, unless root has keys, which must stay in use. */
    public static Path keys() {
        var own = config().resolve("keys");
        return variable("ONEBIT_OS_KEYS")
                .map(Path::of)
                .or(() -> callersHome()
                        .map(home -> home.resolve(".config", NAME, "keys"))
                        .filter(callers -> Files.isDirectory(callers) && !Files.isDirectory(own)))
                .orElse(own);
    }

    public static Path config() {
        return xdg("XDG_CONFIG_HOME", ".config");
    }

    public static Path state() {
        return xdg("XDG_STATE_HOME", ".local/state");
    }

    /** Under sudo, the home of the user who called it: that is where their files are. */
    public static Path userHome() {
        return callersHome().orElseGet(Places::ownHome);
    }

    /**
     * Empty unless run as root by sudo: with `sudo -u`, that user's own files are used. The launcher sets SUDO_HOME if
     * sudo is too old to set it.
     */
    private static Optional<Path> callersHome() {
        return variable("SUDO_HOME")
                .filter(home ->
                        "root".equals(System.getProperty("user.name")) && !home.equals(System.getProperty("user.home")))
                .map(Path::of)
                .filter(Path::isAbsolute);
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
                .resolve(NAME);
    }
}
