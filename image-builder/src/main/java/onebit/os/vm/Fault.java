package onebit.os.vm;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import onebit.os.base.Cause;
import onebit.os.base.Text;

/** A line on the console after which waiting is pointless. */
record Fault(String cause, String line) {
    private static final String WRONG_CPU = "The engine was built for a CPU with instructions";

    private record Sign(Pattern pattern, String cause) {
        Sign(String regex, String cause) {
            this(Pattern.compile(regex), cause);
        }
    }

    private static final List<Sign> SIGNS = List.of(
            new Sign("verity: .* (\\w+ block \\d+) is corrupted", "dm-verity found the root corrupted, at $1"),
            new Sign(
                    WRONG_CPU,
                    "the engine was built for a CPU that this VM cannot offer, so this test says nothing about the image"),
            new Sign("Kernel panic - not syncing: (.*)", "the kernel panicked: $1"),
            new Sign("1bit-os initrd: giving up: (.*)", "the initrd gave up: $1"),
            new Sign("(\\S+\\.[a-z]+): Failed with result '([^']*)'", "the unit $1 failed ($2)"),
            new Sign(
                    "Dependency failed for (\\S+)",
                    "the unit $1 could not start, since a unit that it depends on failed"),
            new Sign(
                    "(Started|Reached target) (emergency|rescue)\\.|You are in (emergency|rescue) mode",
                    "the boot ended in an emergency shell"),
            new Sign("Freezing execution", "systemd failed and froze"),
            new Sign("BdsDxe: No bootable option|UEFI Interactive Shell", "the firmware could not boot the disk"),
            new Sign(
                    "Error (loading|starting) .*\\.efi|Failed to (load|start) .*\\.efi",
                    "the boot loader could not start the UKI"));

    static Optional<Fault> in(String line) {
        for (var sign : SIGNS) {
            var match = sign.pattern().matcher(line);
            if (match.find()) {
                return Optional.of(
                        new Fault(sign.pattern().matcher(match.group()).replaceFirst(sign.cause()), line));
            }
        }
        return Optional.empty();
    }

    Cause kind() {
        return line.contains(WRONG_CPU) ? Cause.UNFIT_VM : Cause.TEST_FAILED;
    }

    /**
     * Summaries show only the first line, so it includes a failed unit's last message, or else how its process exited.
     */
    String describe(List<String> log) {
        var lines = evidence(log);
        var ownLine = unit().map(Pattern::quote)
                .flatMap(name -> last(lines, " %s\\[\\d+]: (.*)".formatted(name))
                        .or(() -> last(lines, " %s(?:@\\S*)?\\.[a-z]+: (\\w+ process exited.*)".formatted(name))));
        return cause + ":" + ownLine.map(" "::concat).orElse("") + Text.quote(lines);
    }

    private static Optional<String> last(List<String> lines, String regex) {
        var pattern = Pattern.compile(regex);
        return lines.reversed().stream()
                .flatMap(one -> pattern.matcher(one).results())
                .map(match -> match.group(1))
                .findFirst();
    }

    /** The failed unit's name without its instance and ending, which is how its own lines start. */
    Optional<String> unit() {
        return Pattern.compile("the unit ([^\\s@]+)(@\\S*)?\\.[a-z]+ failed")
                .matcher(cause)
                .results()
                .map(match -> match.group(1))
                .findFirst();
    }

    /** The lines that lead up to the fault; for a failed unit, also its own, wherever they are. */
    List<String> evidence(List<String> log) {
        int at = log.indexOf(line);
        var unit = unit();
        var lines = IntStream.range(0, log.size())
                .filter(index -> unit.isEmpty()
                        ? index <= at
                        : (index <= at && index > at - 5) || log.get(index).contains(unit.orElseThrow()))
                .mapToObj(log::get)
                .toList();
        return lines.subList(Math.max(0, lines.size() - 15), lines.size());
    }
}
