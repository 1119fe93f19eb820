package onebit.os.settings;

import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import org.apache.commons.lang3.StringUtils;

/** The options before a key in authorized_keys, as sshd(8) lists them. sshd skips a line with an invalid option. */
final class SshKeyOptions {
    /** Only a backslash before a quote is an escape. */
    static final String QUOTED = "\"(?:\\\\\"|[^\"\\p{Cc}])*+\"";

    private static final Pattern OPTION = Pattern.compile("\\G([A-Za-z0-9-]+)(?:=(" + QUOTED + "))?(?:,|$)");
    private static final String FLAGS = "restrict|cert-authority"
            + "|(no-)?(pty|user-rc|(agent|port|x11)-forwarding|touch-required|verify-required)";
    private static final String PORT = "(\\*|[1-9]\\d{0,4}|[a-z][\\w-]*)";
    private static final Map<String, String> VALUES = Map.of(
            "command", ".*",
            "from", ".+",
            "principals", ".+",
            "environment", "\\w+=.*",
            "expiry-time", "\\d{4}(0[1-9]|1[0-2])(0[1-9]|[12]\\d|3[01])(([01]\\d|2[0-3])([0-5]\\d){1,2})?(?i:z|utc)?",
            "permitopen", ".+[:/]" + PORT,
            "permitlisten", "(.*[:/])?" + PORT,
            "tunnel", "\\d{1,9}|any");
    private static final Set<String> ONLY_ONCE = Set.of("command", "from", "principals");

    private SshKeyOptions() {}

    static void check(String options) {
        var seen = new HashSet<String>();
        int end = 0;
        for (var option = OPTION.matcher(options); option.find(); end = option.end()) {
            var name = option.group(1).toLowerCase(Locale.ROOT);
            boolean valid = option.group(2) == null
                    ? name.matches(FLAGS)
                    : VALUES.containsKey(name) && option.group(2).matches("\"(" + VALUES.get(name) + ")\"");
            if (!valid || (!seen.add(name) && ONLY_ONCE.contains(name))) {
                throw refusal("sshd does not take the key's option '%s' as it stands"
                        .formatted(StringUtils.abbreviate(name, 24)));
            }
        }
        if (end < options.length()) {
            throw refusal("sshd cannot read the options before the key");
        }
        if (seen.contains("principals") && !seen.contains("cert-authority")) {
            throw refusal("sshd takes the option 'principals' only with 'cert-authority'");
        }
    }

    private static BadInput refusal(String problem) {
        return new BadInput(problem, "write the options as in sshd(8), such as from=\"10.0.0.0/8\",no-pty");
    }
}
