package onebit.os.api;

import onebit.os.settings.Setting;

/** Requests about the API key. Each returns the key that is then in force. */
public sealed interface KeyRequest extends Request<Said> {
    /** What a key must match. Any other shuts the API. */
    String FORM = Setting.API_KEY_FORM;

    String FORM_IN_WORDS = Setting.API_KEY_IN_WORDS;

    @Call("key.show")
    record Show() implements KeyRequest {}

    @Call("key.rotate")
    record Rotate() implements KeyRequest {}
}
