package onebit.os.debian;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.pins.LockedPackage;

/** Resolves a set in which packages may conflict. apt's own report of that lists every package of the set. */
record Conflicts(Apt apt) {
    /** Base packages that another package can replace, as chrony replaces systemd-timesyncd. */
    private static final List<String> REPLACEABLE = List.of("systemd-timesyncd");

    List<LockedPackage> resolve(List<String> names) throws IOException {
        try {
            return apt.resolve(names);
        } catch (Apt.Unsatisfiable _) {
            var needed =
                    names.stream().filter(name -> !REPLACEABLE.contains(name)).toList();
            if (fit(needed)) {
                return apt.resolve(needed);
            }
            var conflict = smallestConflict(needed);
            var problem = conflict.size() == 1
                    ? "apt cannot install " + conflict.getFirst()
                    : "apt cannot install %s together".formatted(String.join(" and ", conflict));
            throw new BadInput(
                    problem + ":" + Text.tail(whyNot(conflict).orElseThrow(), 20),
                    "change the definition's packages, or lock --as-of a day when they were compatible");
        }
    }

    // Each round finds the shortest prefix of the list that still fails. Its last name is part of the conflict.
    private List<String> smallestConflict(List<String> names) throws IOException {
        var conflict = new ArrayList<String>();
        var candidates = names;
        while (conflict.isEmpty() || fit(conflict)) {
            int fits = 0;
            int fails = candidates.size();
            while (fails - fits > 1) {
                int middle = (fits + fails) / 2;
                if (fit(Stream.concat(conflict.stream(), candidates.stream().limit(middle))
                        .toList())) {
                    fits = middle;
                } else {
                    fails = middle;
                }
            }
            conflict.addFirst(candidates.get(fits));
            candidates = candidates.subList(0, fits);
        }
        return conflict;
    }

    private boolean fit(List<String> names) throws IOException {
        return whyNot(names).isEmpty();
    }

    private Optional<String> whyNot(List<String> names) throws IOException {
        try {
            apt.resolve(names);
            return Optional.empty();
        } catch (Apt.Unsatisfiable e) {
            // Skip what precedes the solver's error: there apt lists dependencies that it had not yet processed.
            return Optional.of(e.output.substring(Math.max(0, e.output.indexOf("E: Unable to satisfy"))));
        }
    }
}
