package onebit.os.api;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collections;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.Text;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The API's form on the wire: one JSON object to a line. docs/agent.md describes it. */
public final class Wire {
    public static final int VERSION = 1;
    public static final int MAX_LINE = 4 << 20;

    /** Where a box serves HTTP. */
    public static final int API_PORT = 8000;

    /** In an SSH config's SetEnv, it names the port that is forwarded to {@link #API_PORT}. */
    public static final String API_PORT_VARIABLE = "ONEBIT_OS_API_PORT";

    /** What an SSH client runs on the box to reach the agent's socket. */
    public static final String REMOTE_COMMAND = "/usr/libexec/1bit-os/api";

    private static final String USE_SAME_RELEASE = "use the 1bit-os of the box's release, or update the box";

    private static final JsonMapper MAPPER = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
            .changeDefaultNullHandling(_ -> JsonSetter.Value.forContentNulls(Nulls.FAIL))
            .build();

    private static final SortedMap<String, Class<?>> CALLS = new TreeMap<>();

    static {
        register(Request.class);
    }

    private Wire() {}

    private static void register(Class<?> type) {
        if (type.isSealed()) {
            Stream.of(type.getPermittedSubclasses()).forEach(Wire::register);
        } else {
            CALLS.put(type.getAnnotation(Call.class).value(), type);
        }
    }

    public static SortedMap<String, Class<?>> calls() {
        return Collections.unmodifiableSortedMap(CALLS);
    }

    public static Call callOf(Request<?> request) {
        return request.getClass().getAnnotation(Call.class);
    }

    public static JsonNode encode(Request<?> request) {
        return MAPPER.createObjectNode()
                .put("api", VERSION)
                .put("call", callOf(request).value())
                .set("with", MAPPER.valueToTree(request));
    }

    /** No message quotes a value, since it may be a secret. */
    public static Request<?> decode(JsonNode message) {
        if (!message.path("api").isInt() || message.path("api").asInt() != VERSION) {
            throw new BadInput(
                    "this box speaks version %d of the API, and the request is of another".formatted(VERSION),
                    USE_SAME_RELEASE);
        }
        var name = message.path("call").asString("");
        var type = CALLS.get(name);
        if (type == null) {
            throw new BadInput(
                    "this box has no call '%s'".formatted(StringUtils.abbreviate(name, 40)), USE_SAME_RELEASE);
        }
        try {
            JsonNode fields = message.hasNonNull("with") ? message.get("with") : MAPPER.createObjectNode();
            // A field that this version does not know would otherwise be ignored in silence.
            return MAPPER.readerFor(type)
                    .with(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
                    .readValue(fields);
        } catch (JacksonException e) {
            var refusal = ExceptionUtils.throwableOfType(e, Failure.class);
            if (refusal != null) {
                throw refusal;
            }
            var field = e.getPath().stream()
                    .flatMap(step -> Stream.ofNullable(step.getPropertyName()))
                    .collect(joining("."));
            throw new BadInput(
                    "%s of %s is missing, unknown or of the wrong type"
                            .formatted(field.isEmpty() ? "a field" : "the field " + field, name),
                    USE_SAME_RELEASE);
        }
    }

    /** {@code fields} are the JSON of a request's "with", or empty if it has none. */
    public static Request<?> decode(String call, byte[] fields) {
        var message = MAPPER.createObjectNode().put("api", VERSION).put("call", call);
        return decode(fields.length == 0 ? message : message.set("with", parse(fields)));
    }

    public static Reply.Result result(Object value) {
        return new Reply.Result(MAPPER.valueToTree(value));
    }

    /** Throws the failure that a {@link Reply.Problem} stands for. */
    public static <R> R resultOf(Request<R> request, Reply.Outcome outcome) {
        var types = MAPPER.getTypeFactory();
        var type = types.findTypeParameters(types.constructType(request.getClass()), Request.class)[0];
        try {
            return switch (outcome) {
                case Reply.Problem problem -> throw problem.asFailure();
                case Reply.Result result -> MAPPER.treeToValue(result.value(), type);
            };
        } catch (JacksonException e) {
            throw new Failed("the box's answer is not one that this program knows", USE_SAME_RELEASE, e);
        }
    }

    /** Empty for a line that is no reply, such as what a login script prints. */
    public static Optional<Reply> reply(byte[] line) {
        try {
            return Optional.ofNullable(MAPPER.readValue(line, Reply.class));
        } catch (JacksonException _) {
            return Optional.empty();
        }
    }

    public static JsonNode parse(byte[] line) {
        try {
            return MAPPER.readTree(line);
        } catch (JacksonException _) {
            throw new BadInput("the request is not JSON", "send one JSON object on one line");
        }
    }

    public static void writeLine(OutputStream out, Object message) throws IOException {
        out.write(MAPPER.writeValueAsBytes(message));
        out.write('\n');
        out.flush();
    }

    /** Empty at the end of the stream. It reads no further than the line, since an upload may follow. */
    public static Optional<byte[]> readLine(BufferedInputStream in) throws IOException {
        var line = new ByteArrayOutputStream();
        for (int next; (next = in.read()) != '\n'; line.write(next)) {
            if (next < 0) {
                return Optional.empty();
            }
            if (line.size() == MAX_LINE) {
                throw new BadInput("a line of the API is longer than " + Text.size(MAX_LINE), "send less at a time");
            }
        }
        return Optional.of(line.toByteArray());
    }
}
