package onebit.os.agent.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.Optional;
import java.util.regex.Pattern;
import onebit.os.agent.machine.RealTime;
import onebit.os.agent.machine.Time;
import onebit.os.agent.serving.FileCache;
import onebit.os.agent.serving.KeyInForce;
import onebit.os.api.KeyRequest;
import org.apache.hc.core5.http.HttpRequest;

/** Names the caller of a request. It looks at the key's file each time, so a change needs neither a restart nor the agent. */
public final class KeyCheck {
    /** nginx sets it to the client's address, over whatever the client has sent. */
    public static final String SOURCE = "X-Real-IP";

    private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+)");

    private final Path root;
    private final FileCache<Optional<String>> defaultKey;
    private final NamedKeys named;
    private final WrongKeyLimiter wrongKeys;

    /** {@code root} is the root of the file system. */
    public KeyCheck(Path root) {
        this(root, new RealTime());
    }

    KeyCheck(Path root, Time time) {
        this.root = root;
        defaultKey = KeyInForce.cached(root);
        named = new NamedKeys(root);
        wrongKeys = new WrongKeyLimiter(time);
    }

    /** A valid key returns at once. A wrong key may be delayed for some seconds. */
    public KeyVerdict check(HttpRequest request) throws IOException {
        var bearer = BEARER.matcher(header(request, "Authorization"));
        // Anthropic's clients send the key in X-Api-Key.
        var presented = bearer.matches() ? bearer.group(1) : header(request, "X-Api-Key");
        if (presented.isEmpty()) {
            return KeyVerdict.Refused.NO_KEY;
        }
        var caller = callerWith(presented);
        return caller.isPresent() ? caller.orElseThrow() : wrongKeys.slow(header(request, SOURCE));
    }

    private Optional<KeyVerdict.Caller> callerWith(String presented) throws IOException {
        // Check the default key first, so that it never has admin rights, even if it equals an admin key.
        if (is(presented, defaultKey.current())) {
            return Optional.of(new KeyVerdict.Caller(KeyRequest.DEFAULT, false));
        }
        var found = named.find(presented);
        if (found.isEmpty() && is(presented, KeyForChecks.read(root))) {
            return Optional.of(new KeyVerdict.Caller(KeyForChecks.NAME, false));
        }
        return found.map(key -> new KeyVerdict.Caller(key.name(), key.admin()));
    }

    private static boolean is(String presented, Optional<String> key) {
        return key.isPresent()
                && MessageDigest.isEqual(
                        presented.getBytes(UTF_8), key.orElseThrow().getBytes(UTF_8));
    }

    private static String header(HttpRequest request, String name) {
        var header = request.getFirstHeader(name);
        return header == null ? "" : header.getValue();
    }
}
