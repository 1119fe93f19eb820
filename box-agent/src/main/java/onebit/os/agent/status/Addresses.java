package onebit.os.agent.status;

import static java.util.stream.Collectors.joining;

import java.net.Inet4Address;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import onebit.os.agent.machine.Machine;
import org.apache.commons.lang3.StringUtils;

/** The box's IP addresses of global scope, from /proc/net. */
final class Addresses {
    private static final String GLOBAL_SCOPE = "00";

    private Addresses() {}

    static List<String> of(Machine machine) {
        return Stream.concat(
                        ipv4(SmallFiles.lines(machine.path("/proc/net/fib_trie"))),
                        ipv6(SmallFiles.lines(machine.path("/proc/net/if_inet6"))))
                .distinct()
                .toList();
    }

    // Each leaf, "|-- 10.0.2.15", is followed by its routes. An address of the box has a local one.
    private static Stream<String> ipv4(List<String> trie) {
        var local = new ArrayList<String>();
        var leaf = "";
        for (var line : trie) {
            if (line.contains("|-- ")) {
                leaf = StringUtils.substringAfter(line, "|-- ");
            } else if (line.strip().equals("/32 host LOCAL")) {
                local.add(leaf);
            }
        }
        return local.stream().filter(text -> {
            var address = Inet4Address.ofLiteral(text);
            return !address.isLoopbackAddress() && !address.isLinkLocalAddress();
        });
    }

    // The fields are the address, the interface's index, the prefix's length, the scope, flags and the interface.
    private static Stream<String> ipv6(List<String> table) {
        return table.stream()
                .map(StringUtils::split)
                .filter(fields -> fields[3].equals(GLOBAL_SCOPE))
                .map(fields -> shortForm(fields[0]));
    }

    // RFC 5952, as `ip` prints it: the first of the longest runs of zero groups becomes "::". The JDK does not do this.
    private static String shortForm(String hex) {
        var groups = IntStream.range(0, 8)
                .mapToObj(group -> Integer.toHexString(Integer.parseInt(hex, group * 4, group * 4 + 4, 16)))
                .collect(joining(":"));
        return groups.replaceFirst("(?:^|:)(0(?::0)+)(?!.*\\b\\1:0\\b)(?::|$)", "::");
    }
}
