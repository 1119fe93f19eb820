package onebit.os.agent.gateway;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/**
 * The model that a request's JSON names in its first 64 KiB.
 *
 * @param name empty when it names none there
 * @param body the whole body, to be read in place of the one that was looked into
 */
record NamedModel(String name, InputStream body) {
    private static final int LIMIT = 64 << 10;
    private static final JsonFactory JSON = new JsonFactory();

    static NamedModel in(InputStream body) throws IOException {
        var start = body.readNBytes(LIMIT);
        return new NamedModel(nameIn(start), new SequenceInputStream(new ByteArrayInputStream(start), body));
    }

    private static String nameIn(byte[] json) {
        try (var parser = JSON.createParser(ObjectReadContext.empty(), json)) {
            if (parser.nextToken() == JsonToken.START_OBJECT) {
                for (String key; (key = parser.nextName()) != null; parser.skipChildren()) {
                    if (parser.nextToken() == JsonToken.VALUE_STRING && key.equals("model")) {
                        return parser.getString();
                    }
                }
            }
        } catch (JacksonException _) {
            // It is cut at the limit, or else the engine says what is wrong with it.
        }
        return "";
    }
}
