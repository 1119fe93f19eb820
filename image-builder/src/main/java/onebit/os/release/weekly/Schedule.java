package onebit.os.release.weekly;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.format.TextStyle;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.HostCommand;
import onebit.os.base.Io;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;

/** The cron line or systemd timer that runs the job, and the way to put it in place. */
public record Schedule(Settings settings, List<String> arguments) {
    private static final String PREFIX = "1bit-os-weekly-";

    private static final String CRON_PATH = "/usr/bin:/bin";
    private static final List<String> CARRIED_OVER = List.of(
            "ONEBIT_OS_CACHE_LIMIT",
            "ONEBIT_OS_MIRROR",
            "ONEBIT_OS_SECURITY_MIRROR",
            "ONEBIT_OS_PUBLIC_MIRRORS",
            "ONEBIT_OS_SNAPSHOTS",
            "ONEBIT_OS_FILES",
            "SSL_CERT_FILE",
            "XDG_STATE_HOME",
            "http_proxy",
            "https_proxy",
            "no_proxy",
            "HTTP_PROXY",
            "HTTPS_PROXY",
            "NO_PROXY");

    public Schedule {
        // cron has no way to quote a backslash before a percent sign.
        if (!String.join("", words(arguments)).matches("[^\\p{Cntrl}\\\\]*")) {
            throw new BadInput("a path of the job has a backslash or a control character in it", "use another path");
        }
    }

    /** The job's command line, with the environment variables that are set here and that cron would lack. */
    private static List<String> words(List<String> arguments) {
        var words = new ArrayList<>(List.of(
                "/usr/bin/env",
                // An installed program's own runtime cannot compile a repository that is 1bit OS itself.
                "JAVA_HOME=" + Places.variable("JAVA_HOME").orElse(System.getProperty("java.home")),
                "ONEBIT_OS_CACHE=" + Places.cache(),
                "ONEBIT_OS_KEYS=" + Places.keys().toAbsolutePath()));
        HostCommand.find("mvn")
                .map(maven -> String.valueOf(maven.getParent()))
                .filter(folder -> !List.of(CRON_PATH.split(":")).contains(folder))
                .ifPresent(folder -> words.add("PATH=" + CRON_PATH + ":" + folder));
        // Any user can read a command line, so an address with a login in it is left out.
        CARRIED_OVER.forEach(name -> Places.variable(name)
                .filter(value -> !value.matches("(.*://|[^/]*:)[^/]*@.*"))
                .ifPresent(value -> words.add(name + "=" + value)));
        // env would take a launcher with "=" in its path for one more variable.
        words.addAll(List.of("/bin/sh", Places.launcher().toString(), "weekly"));
        words.addAll(arguments);
        return words;
    }

    public String cronLine() {
        return "%d %d * * %d %s # %s"
                .formatted(
                        settings.time().getMinute(),
                        settings.time().getHour(),
                        settings.day().getValue() % 7,
                        command().replace("%", "\\%"),
                        name());
    }

    /** The text of the systemd service and timer, by file name. */
    public Map<String, String> units() {
        var words = words(arguments).stream().map(Schedule::unitWord).collect(joining(" "));
        return new TreeMap<>(Map.of(
                name() + ".service",
                "[Unit]\nDescription=1bit OS weekly release\n\n[Service]\nType=oneshot\nExecStart=%s\n"
                        .formatted(words),
                name() + ".timer",
                "[Unit]\nDescription=1bit OS weekly release\n\n[Timer]\nOnCalendar=%s %s\nPersistent=true\n\n[Install]\nWantedBy=timers.target\n"
                        .formatted(settings.day().getDisplayName(TextStyle.SHORT, Locale.US), settings.time())));
    }

    /** Runs the exact command with --preflight, in an environment as bare as cron's. */
    public void rehearse() throws IOException {
        var builder = new ProcessBuilder("/bin/sh", "-c", command() + " --preflight")
                .directory(new File("/"))
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true);
        builder.environment().clear();
        builder.environment()
                .putAll(Map.of(
                        "PATH",
                        CRON_PATH,
                        "SHELL",
                        "/bin/sh",
                        "HOME",
                        System.getProperty("user.home"),
                        "LOGNAME",
                        System.getProperty("user.name")));
        var process = builder.start();
        var said = IOUtils.toString(process.getInputStream(), UTF_8);
        if (process.onExit().join().exitValue() != 0) {
            throw new Failed(
                    "the preflight fails in cron's environment:" + Text.tail(said, 20),
                    "fix that and install again; nothing was installed");
        }
    }

    /** Replaces this job's line, and keeps all others. */
    public void installInCrontab() throws IOException {
        var old = HostCommand.run(List.of("crontab", "-l"), "cron");
        if (old.status() != 0 && !old.errors().matches("(?is).*(no crontab|no such file).*")) {
            throw new Failed("cannot read the crontab: " + old.errors(), "fix that, or install with --timer");
        }
        var text = Stream.concat(
                        old.output().lines().filter(line -> !line.endsWith("# " + name())), Stream.of(cronLine()))
                .collect(joining("\n", "", "\n"));
        var result = HostCommand.run(List.of("crontab", "-"), "cron", out -> out.write(text.getBytes(UTF_8)), _ -> {});
        if (result.status() != 0) {
            throw new Failed(
                    "crontab refused the line: " + result.errors(), "use shorter paths, or install with --timer");
        }
    }

    public void installTimer() throws IOException {
        var folder = unitFolder();
        for (var unit : units().entrySet()) {
            AtomicFile.writeString(folder.resolve(unit.getKey()), unit.getValue());
        }
        for (var command : List.of(
                // Without lingering, a user's timers stop at logout.
                "loginctl enable-linger",
                "systemctl --user daemon-reload",
                "systemctl --user enable --now " + name() + ".timer")) {
            var result = HostCommand.run(List.of(command.split(" ")), "systemd");
            if (result.status() != 0) {
                throw new Failed(
                        "`%s` failed: %s".formatted(command, result.errors()),
                        "run this from a login session; the units are in " + folder);
            }
        }
    }

    /** This user's cron lines and timers that start another copy of the program, such as an older tarball's. */
    public static List<String> ofOtherCopies() throws IOException {
        var launcher = Places.launcher().toString();
        var found = new ArrayList<String>();
        try {
            HostCommand.run(List.of("crontab", "-l"), "cron")
                    .output()
                    .lines()
                    .filter(line -> line.matches("[^#].*# " + PREFIX + "\\w+"))
                    .filter(line ->
                            !line.contains(" " + Text.shellWord(launcher).replace("%", "\\%") + " weekly"))
                    .forEach(line -> found.add("the cron line " + StringUtils.substringAfterLast(line, "# ")
                            + " starts " + StringUtils.substringBetween(line, "/bin/sh ", " weekly")));
        } catch (Failure _) {
            // A host without cron has no such line.
        }
        for (var unit : Io.list(unitFolder())) {
            var text = String.valueOf(unit.getFileName()).matches(PREFIX + "\\w+\\.service") ? TextFile.read(unit) : "";
            if (!text.isEmpty() && !text.contains(unitWord(launcher))) {
                found.add(unit.getFileName() + " starts "
                        + StringUtils.substringBetween(text, "\"/bin/sh\" ", " \"weekly\""));
            }
        }
        return found;
    }

    private static Path unitFolder() {
        return Places.config().resolveSibling("systemd/user");
    }

    private static String unitWord(String word) {
        return '"' + word.replace("\"", "\\\"").replace("%", "%%").replace("$", "$$") + '"';
    }

    private String command() {
        return Text.shellWords(words(arguments));
    }

    private String name() {
        return PREFIX
                + Sha256.of(settings.file().toString().getBytes(UTF_8)).hex().substring(0, 8);
    }
}
