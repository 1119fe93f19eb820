package onebit.os.debian;

import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import onebit.os.base.Failed;
import onebit.os.base.Text;

/** Explains a failed run of dpkg from its log. */
final class DpkgFailure {
    /** The "command not found" message of dash and bash. */
    private static final Pattern NOT_FOUND =
            Pattern.compile("(?m)(?:: \\d+|: line \\d+): (\\S+): (?:command )?not found$");

    /** Programs that most Debian systems have, so scripts forget to depend on their packages. */
    private static final Map<String, String> PACKAGES = Map.of(
            "(user|group)(add|mod|del)|chage|chpasswd|gpasswd|passwd", "passwd",
            "(add|del)(user|group)", "adduser",
            "python3?", "python3",
            "lsb_release", "lsb-release",
            "crontab", "cron",
            "apt(-get|-cache|-config)?", "apt",
            "sudo", "sudo",
            "ucfr?", "ucf",
            "gpg", "gpg",
            "wget", "wget");

    private DpkgFailure() {}

    static Failed of(String log) {
        var lines = log.lines().toList();
        int error = IntStream.range(0, lines.size())
                .filter(line -> lines.get(line).startsWith("dpkg: error"))
                .findFirst()
                .orElse(lines.size());
        var shown = lines.subList(Math.max(0, error - 12), Math.min(lines.size(), error + 3));
        return new Failed("dpkg could not install the packages:" + Text.quote(shown), fixFor(shown));
    }

    private static String fixFor(List<String> lines) {
        return NOT_FOUND
                .matcher(String.join("\n", lines))
                .results()
                .map(match -> match.group(1).replaceFirst(".*/", ""))
                .reduce((_, last) -> last)
                .map(program -> "a script calls %s, which is not installed; add %s to `packages` and run `1bit-os lock`"
                        .formatted(program, packageOf(program)))
                .orElse("scripts run without a network and without the dropped paths;"
                        + " remove the package, or `keep` the path that it needs");
    }

    private static String packageOf(String program) {
        return PACKAGES.entrySet().stream()
                .filter(entry -> program.matches(entry.getKey()))
                .map(entry -> "\"" + entry.getValue() + "\"")
                .findFirst()
                .orElse("its package");
    }
}
