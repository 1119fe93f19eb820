package onebit.os.api;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.settings.Setting;

/** Requests about the API's keys. */
public sealed interface KeyRequest<R> extends Request<R> {
    /** The pattern that the default key must match. A key that does not match is never accepted. */
    String FORM = Setting.API_KEY_FORM;

    String FORM_IN_WORDS = Setting.API_KEY_IN_WORDS;

    /** The name of the key that is in the settings. It is never an admin's. */
    String DEFAULT = "default";

    Duration CODE_LIFETIME = Duration.ofMinutes(10);

    /** {@code added} is the date on which the key was made. It is empty for the default key. */
    record Listed(String name, boolean admin, Optional<String> added) {}

    /** Returns the default key. */
    @Call("key.show")
    record Show() implements KeyRequest<Message> {}

    /** Returns the new default key. */
    @Call("key.rotate")
    record Rotate() implements KeyRequest<Message> {}

    /** Returns the new key. No later call can show it again. */
    @Call("key.add")
    record Add(String name, boolean admin) implements KeyRequest<Message> {
        public Add {
            requireNewName(name);
        }

        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Returns a one-time code, with which the page makes an admin key. It invalidates this call's previous code. */
    @Call("key.code")
    record MakeCode() implements KeyRequest<Message> {}

    /** Trades a one-time code for an admin key, and returns that. Over HTTP, this call alone needs no key. */
    @Call("key.claim")
    record Claim(String code, String name) implements KeyRequest<Message> {
        public Claim {
            requireNewName(name);
        }

        @Override
        public boolean allowedFromPage() {
            return true;
        }

        /** Leaves out the code, which is a secret. */
        @Override
        public String toString() {
            return name;
        }
    }

    /** Returns the keys that work. */
    @Call("key.list")
    record ListKeys() implements KeyRequest<List<Listed>> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    @Call("key.revoke")
    record Revoke(String name) implements KeyRequest<Message> {
        public Revoke {
            requireName(name);
        }

        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    private static void requireNewName(String name) {
        requireName(name);
        if (name.equalsIgnoreCase(DEFAULT)) {
            throw new BadInput(
                    "'default' is the name of the box's own key, which is never an admin key",
                    "choose another name, or make a new default key with `key --rotate`");
        }
    }

    // A named key is longer than any valid name. The message omits the value, in case a key was given by mistake.
    private static void requireName(String name) {
        if (!name.matches("[A-Za-z0-9][A-Za-z0-9._@-]{0,47}")) {
            throw new BadInput(
                    "this is not the name of a key",
                    "give 1 to 48 ASCII letters, digits and ._@-, of which the first is a letter or a digit");
        }
    }
}
