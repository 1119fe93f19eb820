package onebit.os.agent.gateway;

import java.io.Reader;
import java.io.StringReader;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;

/** Jackson's streaming parser and generator. Its mapper would add seconds to a boot's first answer in a VM. */
final class JsonText {
    /** A string that is skipped can have any length. Names are not pooled, so that none outlives its request. */
    private static final JsonFactory FACTORY = JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            .streamReadConstraints(
                    StreamReadConstraints.builder().maxStringLength(64 << 10).build())
            .build();

    private JsonText() {}

    static JsonParser parser(Reader json) {
        return FACTORY.createParser(ObjectReadContext.empty(), json);
    }

    static JsonGenerator generator(Writer out) {
        return FACTORY.createGenerator(ObjectWriteContext.empty(), out);
    }

    /** The string, or the array's strings, of the first property of this name at any depth. Empty if there is none. */
    static List<String> find(String json, String name) {
        var found = new ArrayList<String>();
        try (var parser = parser(new StringReader(json))) {
            for (JsonToken token; (token = parser.nextToken()) != null; ) {
                if (token == JsonToken.PROPERTY_NAME && parser.currentName().equals(name)) {
                    if (parser.nextToken() == JsonToken.VALUE_STRING) {
                        return List.of(parser.getString());
                    }
                    while (parser.nextToken() == JsonToken.VALUE_STRING) {
                        found.add(parser.getString());
                    }
                    break;
                }
            }
        } catch (JacksonException _) {
            // Text that is not valid JSON has no such property.
        }
        return found;
    }
}
