package onebit.os.vm;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A line on the console after which waiting is pointless. */
record Fault(String cause, String line) {
    private record Sign(Pattern pattern, String cause) {
        Sign(String regex, String cause) {
            this(Pattern.compile(regex), cause);
        }
    }

    private static final List<Sign> SIGNS = List.of(
            new Sign("verity: .* (\\w+ block \\d+) is corrupted", "dm-verity found the root corrupted, at $1"),
            new Sign(
                    "The engine was built for a CPU with instructions",
                    "the engine was built for a CPU that this VM cannot offer, so this test says nothing about the image"),
            new Sign("Kernel panic - not syncing: (.*)", "the kernel panicked: $1"),
            new Sign("1bit-os initrd: giving up: (.*)", "the initrd gave up: $1"),
            new Sign("(\\S+\\.[a-z]+): Failed with result '([^']*)'", "the unit $1 failed ($2)"),
            new Sign("Dependency failed for (\\S+)", "the unit $1 could not start, for want of another"),
            new Sign(
                    "(Started|Reached target) (emergency|rescue)\\.|You are in (emergency|rescue) mode",
                    "the boot ended in an emergency shell"),
            new Sign("Freezing execution", "systemd could not go on, and froze"),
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

    /** For a failed unit, the lines about it, which other units' lines may have pushed far up. Else the last lines. */
    List<String> evidence(List<String> log) {
        var unit = Pattern.compile("the unit (\\S+)\\.[a-z]+ failed").matcher(cause);
        var upToHere = log.subList(0, log.lastIndexOf(line) + 1);
        var about = unit.find() ? unit.group(1) : "";
        var lines = IntStream.range(0, upToHere.size())
                .filter(index ->
                        index >= upToHere.size() - 5 || upToHere.get(index).contains(about))
                .mapToObj(upToHere::get)
                .toList();
        return lines.subList(Math.max(0, lines.size() - 15), lines.size());
    }
}
