package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;

/** A request's path, decoded as the engine decodes it, and its query as it was sent. */
record Target(String path, String query) {
    static Target of(String target) {
        int mark = target.indexOf('?');
        return mark < 0
                ? new Target(decoded(target), "")
                : new Target(decoded(target.substring(0, mark)), target.substring(mark + 1));
    }

    /** How a request with no body, such as /props?model=NAME, names one. Empty if it does not. */
    String model() {
        for (var parameter : query.split("&", -1)) {
            if (parameter.startsWith("model=")) {
                return decoded(parameter.substring("model=".length()));
            }
        }
        return "";
    }

    private static String decoded(String text) {
        try {
            return text.indexOf('%') < 0 ? text : URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException _) {
            return text;
        }
    }
}
