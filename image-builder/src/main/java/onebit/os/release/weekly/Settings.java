package onebit.os.release.weekly;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeParseException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Http;
import onebit.os.base.Places;
import onebit.os.channel.Channel;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.release.gate.GateSettings;
import onebit.os.release.guard.Host;
import onebit.os.release.guard.Limits;
import onebit.os.release.guard.Secrets;
import onebit.os.toml.TomlTable;
import org.apache.commons.lang3.StringUtils;

/**
 * weekly.toml. docs/weekly.md describes the keys.
 *
 * @param repository an address, or an absolute path
 * @param keep how many releases of each image stay, beside those that a channel names
 */
public record Settings(
        Path file,
        String repository,
        String branch,
        String channel,
        Path state,
        int keep,
        DayOfWeek day,
        LocalTime time,
        Bumps bumps,
        List<Image> images,
        Limits limits,
        Duration culpritBudget,
        Optional<URI> webhook,
        Optional<URI> ping) {
    static final TomlTable.Form PATH = TomlTable.Form.of("\\P{Cntrl}+", "a path");
    static final TomlTable.Form ADDRESS =
            TomlTable.Form.of("\\s*(?i:https?)://[^\\s/]+\\S*\\s*", "an http or https address");
    static final TomlTable.Form BRANCH = TomlTable.Form.of("\\w[\\w./-]*", "a branch's name, such as main");

    private static final long MIB = 1 << 20;

    /**
     * {@code tips}: llama.cpp, hrx-system and the private kernels go to their branches' tips, not to the engine's
     * choice.
     */
    public record Bumps(
            boolean debian, boolean engine, boolean tips, Optional<LocalDate> asOf, Optional<Path> keyring) {}

    /** {@code definition} is a path in the repository. */
    public record Image(EngineKind engine, String definition, List<TargetSettings> targets) {
        /** Names its steps and its folder. */
        public String id() {
            return definition.equals(Definition.FILE_NAME)
                    ? engine.toString()
                    : engine + "-"
                            + definition
                                    .replaceFirst("/?(1bit-os)?\\.toml$", "")
                                    .replace('/', '-');
        }
    }

    public static Path defaultFile() {
        return Places.config().resolve("weekly.toml");
    }

    /** Reads only the [gate] table, since the gate needs nothing else from the file. */
    public static GateSettings readGate(Path file) {
        return GateSettings.read(top(file).table("gate"), file.toAbsolutePath().resolveSibling(""));
    }

    /** One target by its name, or else those of the images with this engine. Publishing needs nothing else of the file. */
    public static List<TargetSettings> readTargets(Path file, Optional<String> name, Optional<EngineKind> engine) {
        var top = top(file);
        var folder = file.toAbsolutePath().normalize().resolveSibling("");
        if (name.isEmpty()) {
            return images(top, folder, engine).stream()
                    .flatMap(image -> image.targets().stream())
                    .distinct()
                    .toList();
        }
        var tables = top.table("targets");
        if (!tables.keys().contains(name.orElseThrow())) {
            throw new BadInput(
                    "%s has no target %s".formatted(file, name.orElseThrow()), "name one of " + tables.keys());
        }
        return List.of(TargetSettings.read(tables.table(name.orElseThrow()), folder));
    }

    public static Limits readLimits(Path file) {
        return limits(top(file).table("guard"), file.toAbsolutePath().resolveSibling(""));
    }

    /** {@code only} picks among the images, or is the engine of the one image when the file lists none. */
    public static Settings read(Path named, Optional<EngineKind> only) {
        var file = named.toAbsolutePath().normalize();
        var folder = file.resolveSibling("");
        var top = top(file);
        GateSettings.read(top.table("gate"), folder);
        var schedule = top.table("schedule").allowing("day", "time");
        var notify = top.table("notify").allowing("webhook", "ping");
        var guard = top.table("guard");
        var repository = top.secret(
                        "repository",
                        TomlTable.Form.of(
                                "(?!\\w+://[^/]*:[^/]*@)\\P{Cntrl}+", "a git address with no password, or a folder"))
                .orElseGet(() -> top.requiredString("repository", PATH))
                .strip();
        return new Settings(
                file,
                repository.matches("[^/]+:.*")
                        ? repository
                        : Places.resolve(folder, repository).normalize().toString(),
                top.string("branch", BRANCH).orElse("main"),
                Channel.name(top.string(
                                "channel",
                                TomlTable.Form.of(
                                        "(?i)\\s*(?!stable\\s*$)%s\\s*".formatted(Channel.NAME_FORM),
                                        "a channel's name other than stable, which only `promote` moves"))
                        .orElse(Channel.WEEKLY)),
                top.string("state", PATH)
                        .map(path -> Places.resolve(folder, path).normalize())
                        .orElse(Places.state().resolve("weekly")),
                (int) number(top, "keep", 1, 8),
                DayOfWeek.valueOf(schedule.string(
                                "day",
                                TomlTable.Form.of(
                                        "(?i)\\s*(mon|tues|wednes|thurs|fri|satur|sun)day\\s*",
                                        "a day of the week, such as sunday"))
                        .orElse("sunday")
                        .strip()
                        .toUpperCase(Locale.ROOT)),
                LocalTime.parse(StringUtils.leftPad(
                        schedule.string(
                                        "time",
                                        TomlTable.Form.of(
                                                "\\s*([01]?\\d|2[0-3]):[0-5]\\d\\s*", "a time, such as 03:17"))
                                .orElse("03:17")
                                .strip(),
                        5,
                        '0')),
                bumps(top.table("bump"), folder),
                images(top, folder, only),
                limits(guard, folder),
                Duration.ofMinutes(number(guard, "culprit-minutes", 0, 240)),
                notify.secret("webhook", ADDRESS).map(Http::address),
                notify.secret("ping", ADDRESS).map(Http::address));
    }

    public Image image(String id) {
        return images.stream()
                .filter(image -> image.id().equals(id))
                .findFirst()
                .orElseThrow(
                        () -> new BadInput("%s has no image %s".formatted(file, id), "run `1bit-os weekly` again"));
    }

    Secrets secrets() {
        return new Secrets(Stream.concat(
                        Stream.concat(webhook.stream(), ping.stream()).map(URI::toString),
                        images.stream()
                                .flatMap(image -> image.targets().stream())
                                .flatMap(target -> target.secret().stream()))
                .toList());
    }

    private static TomlTable top(Path file) {
        if (!Files.exists(file)) {
            throw new BadInput(
                    "there are no settings at " + file,
                    "write them as docs/weekly.md shows, or name them with --settings");
        }
        return TomlTable.read(file)
                .allowing(
                        "repository",
                        "branch",
                        "channel",
                        "state",
                        "keep",
                        "schedule",
                        "bump",
                        "images",
                        "targets",
                        "guard",
                        "notify",
                        "gate");
    }

    private static Bumps bumps(TomlTable bump, Path folder) {
        bump.allowing("debian", "engine", "tips", "as-of", "keyring");
        try {
            return new Bumps(
                    bump.flag("debian", true),
                    bump.flag("engine", true),
                    bump.flag("tips", false),
                    bump.string("as-of", TomlTable.Form.ANY).map(String::strip).map(LocalDate::parse),
                    bump.string("keyring", PATH).map(path -> Places.resolve(folder, path)));
        } catch (DateTimeParseException e) {
            throw bump.bad("as-of", "'%s' is not a date".formatted(e.getParsedString()), "write it as YYYY-MM-DD");
        }
    }

    private static List<Image> images(TomlTable top, Path folder, Optional<EngineKind> only) {
        var targets = new LinkedHashMap<String, TargetSettings>();
        var tables = top.table("targets");
        tables.keys().forEach(name -> targets.put(name, TargetSettings.read(tables.table(name), folder)));
        if (targets.isEmpty()) {
            throw top.bad("targets", "there is nowhere to publish", "add [targets.NAME] with folder = \"DIR\"");
        }
        if (top.tables("images").isEmpty()) {
            return List.of(new Image(only.orElse(EngineKind.HRX), Definition.FILE_NAME, List.copyOf(targets.values())));
        }
        var target = TomlTable.Form.of(
                targets.keySet().stream().map(Pattern::quote).collect(joining("|")), "one of " + targets.keySet());
        var images = new LinkedHashMap<String, Image>();
        for (var table : top.tables("images")) {
            var names = table.allowing("engine", "definition", "targets").strings("targets", target);
            var image = new Image(
                    EngineKind.named(table.string("engine", EngineKind.FORM).orElse("hrx")),
                    table.string(
                                    "definition",
                                    TomlTable.Form.of(
                                            "(?!/|.*\\.\\./)\\P{Cntrl}+\\.toml",
                                            "a .toml file's path in the repository"))
                            .orElse(Definition.FILE_NAME),
                    (names.isEmpty() ? targets.keySet() : names)
                            .stream()
                                    .distinct()
                                    .map(name -> requireNonNull(targets.get(name)))
                                    .toList());
            if (images.put(image.id(), image) != null) {
                throw table.bad(
                        "engine",
                        "the image %s is listed twice".formatted(image.id()),
                        "list it once, with all its targets");
            }
        }
        var chosen = images.values().stream()
                .filter(image -> only.orElse(image.engine()) == image.engine())
                .toList();
        if (chosen.isEmpty()) {
            throw top.bad("images", "no image has the engine " + only.orElseThrow(), "add one, or leave --engine out");
        }
        return chosen;
    }

    private static Limits limits(TomlTable guard, Path folder) {
        guard.allowing(
                "step-minutes",
                "memory-limit-mib",
                "memory-to-start-mib",
                "memory-floor-mib",
                "disk-floor-mib",
                "wait-minutes",
                "tries",
                "retry-seconds",
                "culprit-minutes",
                "gpu-locks");
        long total = Host.THIS.memoryTotal() / MIB;
        return new Limits(
                Duration.ofMinutes(number(guard, "step-minutes", 1, 240)),
                MIB * number(guard, "memory-limit-mib", 1, total * 3 / 4),
                MIB * number(guard, "memory-to-start-mib", 0, Math.min(16 * 1024, total / 4)),
                MIB * number(guard, "memory-floor-mib", 0, Math.min(4 * 1024, total / 16)),
                MIB * number(guard, "disk-floor-mib", 0, 512),
                Duration.ofMinutes(number(guard, "wait-minutes", 0, 360)),
                guard.keys().contains("tries") ? (int) guard.number("tries", 1, 10) : 3,
                Duration.ofSeconds(number(guard, "retry-seconds", 0, 120)),
                guard.strings("gpu-locks", PATH).stream()
                        .map(path -> Places.resolve(folder, path).normalize())
                        .distinct()
                        .toList());
    }

    private static long number(TomlTable table, String key, long min, long fallback) {
        return table.keys().contains(key) ? table.number(key, min, Integer.MAX_VALUE) : fallback;
    }
}
