package onebit.os.api;

/** Requests about the API key. Each returns the key that is then in force. */
public sealed interface KeyRequest extends Request<Said> {
    /** What a key must match. Any other shuts the API. */
    String FORM = "[A-Za-z0-9._~+/=-]{8,512}";

    String FORM_IN_WORDS = "8 to 512 letters, digits and ._~+/=-";

    @Call("key.show")
    record Show() implements KeyRequest {}

    @Call("key.rotate")
    record Rotate() implements KeyRequest {}
}
