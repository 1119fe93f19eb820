package onebit.os.base;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A named value that differs between two sets. {@code from} is empty if it is new, and {@code to} if it is gone. */
public record Difference(String name, String from, String to) {
    /** In the order of their names. */
    public static List<Difference> between(Map<String, String> before, Map<String, String> after) {
        return Stream.concat(before.keySet().stream(), after.keySet().stream())
                .distinct()
                .sorted()
                .map(name -> new Difference(name, before.getOrDefault(name, ""), after.getOrDefault(name, "")))
                .filter(one -> !one.from().equals(one.to()))
                .toList();
    }
}
