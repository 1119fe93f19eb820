package onebit.os.agent.management;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.Set;
import onebit.os.agent.keys.KeyVerdict;
import onebit.os.agent.keys.OneTimeCodes;
import onebit.os.api.Reply;
import onebit.os.api.Request;
import onebit.os.api.Wire;
import onebit.os.base.Failure;
import onebit.os.base.Text;
import org.apache.hc.core5.http.HttpRequest;

/** /box/v1/CALL: hands an admin's call to the agent, and passes the agent's lines back as they come. */
record BoxApi(Path root) {
    private static final String PREFIX = "/box/v1/";
    static final String CLAIM = PREFIX + "key.claim";
    private static final String LINES = "application/x-ndjson";
    private static final int MOST_BYTES = 64 << 10;

    /** The calls that change nothing, and so can be a GET. */
    private static final Set<String> READS = Set.of(
            "status",
            "status.words",
            "model.suggested",
            "update.notes",
            "job.list",
            "key.list",
            "model.list",
            "update.status",
            "usage");

    Answer answer(String path, HttpRequest request, InputStream body, KeyVerdict.Caller caller) throws IOException {
        if (isFromOtherOrigin(request)) {
            return refusal(403, "a page of another origin may not manage the box", "use the box's own page");
        }
        // While no one-time code exists, a caller without a key never reaches the agent.
        if (path.equals(CLAIM) && !OneTimeCodes.anyExists(root)) {
            return refusal(Reply.Problem.of(OneTimeCodes.wrongCode()));
        }
        if (!caller.admin() && !path.equals(CLAIM)) {
            return refusal(
                    403,
                    "the key '%s' is not an admin key".formatted(caller.key()),
                    "make one: `1bit-os box HOST key add NAME --admin`");
        }
        var name = path.startsWith(PREFIX) ? path.substring(PREFIX.length()) : "";
        if (!Wire.calls().containsKey(name)) {
            return refusal(404, "this box has no such call", "use /box/v1/CALL, with a call that docs/agent.md lists");
        }
        var method = request.getMethod();
        if (!method.equals("POST") && !(method.equals("GET") && READS.contains(name))) {
            return refusal(405, "%s does not take this method".formatted(name), "use POST")
                    .with("Allow", READS.contains(name) ? "GET, POST" : "POST");
        }
        var fields = body.readNBytes(MOST_BYTES + 1);
        if (fields.length > MOST_BYTES) {
            return refusal(413, "a call can have at most " + Text.size(MOST_BYTES), "send less");
        }
        try {
            var call = Wire.decode(name, fields);
            // The agent would refuse it too, but not with this status.
            return call.allowedFromPage()
                    ? ask(call)
                    : refusal(403, "this %s is allowed only over SSH".formatted(name), "use `1bit-os box`");
        } catch (Failure e) {
            return refusal(Reply.Problem.of(e));
        }
    }

    /** A browser names the page's origin in each request that goes to another one, and no page can change that. */
    private static boolean isFromOtherOrigin(HttpRequest request) {
        var origin = request.getFirstHeader("Origin");
        var host = request.getFirstHeader("Host");
        return origin != null
                && (host == null
                        || !origin.getValue().replaceFirst("^https?://", "").equalsIgnoreCase(host.getValue()));
    }

    private Answer ask(Request<?> call) throws IOException {
        var agent = SocketChannel.open(StandardProtocolFamily.UNIX);
        try {
            agent.connect(UnixDomainSocketAddress.of(
                    root.resolve("run/1bit/agent.sock").toString()));
            Wire.writeLine(Channels.newOutputStream(agent), Wire.encode(call));
            // The agent then ends the connection after this call's last line.
            agent.shutdownOutput();
            var rest = new BufferedInputStream(Channels.newInputStream(agent));
            var first = Wire.readLine(rest).flatMap(Wire::reply).orElseThrow(EOFException::new);
            if (first instanceof Reply.Problem problem) {
                agent.close();
                return refusal(problem);
            }
            return Answer.stream(LINES, new SequenceInputStream(new ByteArrayInputStream(line(first)), rest));
        } catch (IOException | Failure _) {
            agent.close();
            return refusal(new Reply.Problem(
                    Reply.Kind.TRY_LATER, "the agent does not answer", "try again; `1bit-os box HOST logs` says more"));
        }
    }

    private static Answer refusal(Reply.Problem problem) throws IOException {
        int status = switch (problem.kind()) {
            case BAD_INPUT -> 400;
            case FAILED -> 500;
            case TRY_LATER -> 503;
        };
        return Answer.whole(status, LINES, line(problem));
    }

    private static Answer refusal(int status, String problem, String fix) throws IOException {
        return Answer.whole(status, LINES, line(new Reply.Problem(Reply.Kind.BAD_INPUT, problem, fix)));
    }

    private static byte[] line(Reply reply) throws IOException {
        var line = new ByteArrayOutputStream();
        Wire.writeLine(line, reply);
        return line.toByteArray();
    }
}
