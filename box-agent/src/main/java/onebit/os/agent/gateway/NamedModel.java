package onebit.os.agent.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.io.Reader;
import java.io.StringReader;
import java.util.Arrays;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/**
 * The model that a body names.
 *
 * @param name empty when it names none
 * @param start where the name stands in a JSON body, in bytes and with its quotes
 * @param end the same as {@code start} if there is no such place
 */
record NamedModel(String name, long start, long end) {
    static final NamedModel NONE = new NamedModel("", 0, 0);

    private static final byte[] BYTE_ORDER_MARK = {(byte) 0xef, (byte) 0xbb, (byte) 0xbf};
    private static final String FORM_FIELD = "; name=\"model\"\r\n\r\n";
    private static final int LONGEST_IN_A_FORM = 256;

    /** Refuses a body that is not a JSON object, so that no model is loaded for it and no engine logs parts of it. */
    static NamedModel inJson(Body body, boolean needsMessages) throws IOException, Refusal {
        int skipped = Arrays.equals(body.open().readNBytes(3), BYTE_ORDER_MARK) ? 3 : 0;
        try (var parser = JsonText.parser(byteByByte(body, skipped))) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw invalid("The request's body must be a JSON object");
            }
            var named = NONE;
            boolean hasMessages = false;
            for (String key; (key = parser.nextName()) != null; parser.skipChildren()) {
                var value = parser.nextToken();
                // If the key is repeated, the last one wins, as it does in the engine.
                if (key.equals("model")) {
                    named = at(parser, skipped);
                }
                hasMessages |= key.equals("messages") && value == JsonToken.START_ARRAY;
            }
            if (parser.nextToken() != null) {
                throw invalid("The request's body has extra data after its JSON object");
            }
            // The engine's answer would be 500, which makes clients try again.
            if (needsMessages && !hasMessages) {
                throw invalid("The request needs 'messages', as an array");
            }
            return named;
        } catch (JacksonException e) {
            throw invalid("The request's body is not valid JSON: " + e.getOriginalMessage());
        }
    }

    /** Finds the model's name in a multipart/form-data body, such as a transcription request's. */
    static NamedModel inForm(Body body) throws IOException {
        var in = new BufferedInputStream(body.open());
        for (int matched = 0, next; matched < FORM_FIELD.length(); ) {
            if ((next = in.read()) < 0) {
                return NONE;
            }
            matched = next == FORM_FIELD.charAt(matched) ? matched + 1 : next == FORM_FIELD.charAt(0) ? 1 : 0;
        }
        var line = new String(in.readNBytes(LONGEST_IN_A_FORM), UTF_8).lines().findFirst();
        return new NamedModel(line.orElse(""), 0, 0);
    }

    /** The length of what {@link #copy} writes. */
    long lengthWith(String model, Body body) {
        return start == end ? body.length() : body.length() - (end - start) + model.length() + 2;
    }

    /** Copies the body with {@code model} in place of this name. The engine echoes it for embeddings and reranking. */
    void copy(Body body, String model, OutputStream out, byte[] piece) throws IOException {
        var in = body.open();
        if (start != end) {
            copy(in, start, out, piece);
            // A model's name has only letters, digits and punctuation that needs no escape.
            out.write(('"' + model + '"').getBytes(ISO_8859_1));
            in.skipNBytes(end - start);
        }
        copy(in, body.length() - end, out, piece);
    }

    private static void copy(InputStream in, long length, OutputStream out, byte[] piece) throws IOException {
        for (long left = length; left > 0; left -= piece.length) {
            out.write(piece, 0, in.readNBytes(piece, 0, (int) Math.min(left, piece.length)));
        }
    }

    /** Decodes as Latin-1, so that the parser's offsets count bytes. JSON's syntax is the same in Latin-1 and UTF-8. */
    private static Reader byteByByte(Body body, int skipped) throws IOException {
        if (body instanceof Body.Small(var bytes)) {
            return new StringReader(new String(bytes, skipped, bytes.length - skipped, ISO_8859_1));
        }
        var in = body.open();
        in.skipNBytes(skipped);
        return new InputStreamReader(in, ISO_8859_1);
    }

    private static NamedModel at(JsonParser parser, int skipped) throws Refusal {
        if (parser.currentToken() == JsonToken.VALUE_NULL) {
            return NONE;
        }
        if (parser.currentToken() != JsonToken.VALUE_STRING) {
            throw invalid("'model' must be a string");
        }
        long start = parser.currentTokenLocation().getCharOffset();
        var name = new String(parser.getString().getBytes(ISO_8859_1), UTF_8);
        return new NamedModel(
                name, skipped + start, skipped + parser.currentLocation().getCharOffset());
    }

    private static Refusal invalid(String message) {
        return new Refusal(400, "invalid_body", message);
    }
}
