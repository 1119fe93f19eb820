package onebit.os.pins;

import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;

/** What apt is asked for: all that decides a lock, and nothing else. Each named set is resolved by itself. */
public record AptRequest(String suite, List<String> components, SortedMap<String, List<String>> sets) {
    /**
     * How one set differs from the request that a lock was made for; empty when it does not.
     *
     * @param chosen the names that a definition decides on. Any other new name came with a new version of 1bit-os.
     */
    public List<String> changesSince(AptRequest locked, String set, List<String> chosen) {
        var changes = new ArrayList<String>();
        if (!suite.equals(locked.suite)) {
            changes.add("the suite is %s, not %s".formatted(suite, locked.suite));
        }
        if (!components.equals(locked.components)) {
            changes.add("the components are %s, not %s".formatted(components, locked.components));
        }
        var now = sets.getOrDefault(set, List.of());
        var then = locked.sets.get(set);
        if (then == null) {
            changes.add("it has no packages for " + set);
        } else {
            now.stream()
                    .filter(name -> !then.contains(name))
                    .forEach(name -> changes.add(
                            chosen.contains(name) ? name + " was added" : "this version of 1bit-os needs " + name));
            then.stream().filter(name -> !now.contains(name)).forEach(name -> changes.add(name + " was removed"));
        }
        return changes;
    }
}
