package onebit.os.debian;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The rounds in which dpkg gets the packages. Within a round dpkg orders the configuring itself, but it will not
 * unpack a package before its Pre-Depends are configured, so those go in an earlier round.
 */
final class InstallOrder {
    private final SortedMap<String, Stanza> controls = new TreeMap<>();
    private final Map<String, String> providers = new HashMap<>();

    InstallOrder(Collection<Stanza> packages) {
        packages.forEach(control -> controls.put(control.get("Package"), control));
        controls.keySet().forEach(name -> providers.put(name, name));
        controls.forEach((name, control) ->
                control.relations("Provides").forEach(provided -> providers.putIfAbsent(provided.getFirst(), name)));
    }

    /** The essential packages and those of these names that are here, with all that they need. */
    SortedSet<String> neededBy(Collection<String> names) {
        var start = controls.keySet().stream()
                .filter(name ->
                        names.contains(name) || control(name).get("Essential").equals("yes"))
                .toList();
        // Follow every alternative that is present, since the first may be at an unsuitable version.
        return closure(
                start,
                name -> Stream.of("Pre-Depends", "Depends")
                        .flatMap(field -> control(name).relations(field).stream())
                        .flatMap(this::present));
    }

    /** The slow packages and all that need them get a last round, so that dpkg need not wait for them. */
    List<SortedSet<String>> rounds(Predicate<String> wanted, Set<String> slow) {
        var rounds = new ArrayList<SortedSet<String>>();
        addRounds(controls.keySet().stream().filter(wanted).collect(Collectors.toCollection(TreeSet::new)), rounds);
        if (!rounds.isEmpty()) {
            var last = rounds.getLast();
            var late = new TreeSet<>(last);
            late.removeIf(name -> Collections.disjoint(withDependencies(List.of(name), last), slow));
            last.removeAll(late);
            rounds.add(late);
            rounds.removeIf(Set::isEmpty);
        }
        return rounds;
    }

    private void addRounds(SortedSet<String> packages, List<SortedSet<String>> rounds) {
        var first = withDependencies(
                packages.stream()
                        .flatMap(name -> needs(name, "Pre-Depends", packages))
                        .toList(),
                packages);
        var then = new TreeSet<>(packages);
        // Where the Pre-Depends form a loop, there is no better order than all at once.
        if (!first.isEmpty() && first.size() < packages.size()) {
            addRounds(first, rounds);
            then.removeAll(first);
        }
        if (!then.isEmpty()) {
            rounds.add(then);
        }
    }

    private SortedSet<String> withDependencies(List<String> start, Set<String> among) {
        return closure(start, name -> Stream.concat(needs(name, "Pre-Depends", among), needs(name, "Depends", among)));
    }

    private static SortedSet<String> closure(List<String> start, Function<String, Stream<String>> next) {
        var found = new TreeSet<String>();
        for (var pending = new ArrayDeque<>(start); !pending.isEmpty(); ) {
            var name = pending.removeFirst();
            if (found.add(name)) {
                next.apply(name).forEach(pending::add);
            }
        }
        return found;
    }

    private Stream<String> needs(String name, String field, Set<String> among) {
        return control(name).relations(field).stream()
                .flatMap(choices -> present(choices).limit(1))
                .filter(among::contains);
    }

    private Stream<String> present(List<String> choices) {
        return choices.stream().flatMap(choice -> Stream.ofNullable(providers.get(choice)));
    }

    private Stanza control(String name) {
        return requireNonNull(controls.get(name));
    }
}
