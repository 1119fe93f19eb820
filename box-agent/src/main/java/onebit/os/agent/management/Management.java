package onebit.os.agent.management;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import onebit.os.agent.accounts.Counters;
import onebit.os.agent.keys.KeyVerdict;
import org.apache.hc.core5.http.HttpRequest;

/** Answers the requests that are about the box, and reach no engine. {@code root} is the root of the file system. */
public record Management(Path root, Counters counters) {
    private static final String METRICS = "/metrics";

    public static boolean answers(HttpRequest request) {
        var path = pathOf(request);
        return path.equals(METRICS) || path.startsWith("/box/");
    }

    /** Whether it is the one call that needs no key. */
    public static boolean isClaim(HttpRequest request) {
        return pathOf(request).equals(BoxApi.CLAIM);
    }

    public Answer answer(HttpRequest request, InputStream body, KeyVerdict.Caller caller) throws IOException {
        var path = pathOf(request);
        if (!path.equals(METRICS)) {
            return new BoxApi(root).answer(path, request, body, caller);
        }
        return Answer.whole(
                200,
                "text/plain; version=0.0.4; charset=utf-8",
                counters.metrics().getBytes(UTF_8));
    }

    private static String pathOf(HttpRequest request) {
        var target = request.getPath();
        int query = target.indexOf('?');
        return query < 0 ? target : target.substring(0, query);
    }
}
