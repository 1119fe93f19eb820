package onebit.os.base;

import java.nio.file.Path;
import tools.jackson.core.JacksonException;
import tools.jackson.core.util.DefaultIndenter;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** The one JSON mapper, with an output that does not depend on the host. */
public final class Json {
    public static final JsonMapper MAPPER = JsonMapper.builder()
            .enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS)
            .build();

    private Json() {}

    /** A file that this program wrote. {@code what} is for the message. */
    public static <T> T read(Path file, Class<T> type, String what) {
        try {
            return MAPPER.readerFor(type)
                    .with(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
                    .with(DeserializationFeature.FAIL_ON_NULL_CREATOR_PROPERTIES)
                    .readValue(TextFile.read(file));
        } catch (JacksonException e) {
            throw new BadInput(
                    "%s is not %s: %s".formatted(file, what, e.getOriginalMessage()),
                    "name the right file, or delete this one",
                    e);
        }
    }

    public static String pretty(Object value) {
        return pretty(value, "  ");
    }

    public static String pretty(Object value, String indent) {
        var indenter = new DefaultIndenter(indent, "\n");
        var printer = new DefaultPrettyPrinter(Separators.createDefaultInstance()
                        .withObjectNameValueSpacing(Separators.Spacing.AFTER)
                        .withArrayEmptySeparator("")
                        .withObjectEmptySeparator(""))
                .withObjectIndenter(indenter)
                .withArrayIndenter(indenter);
        return MAPPER.writer().with(printer).writeValueAsString(value) + "\n";
    }
}
