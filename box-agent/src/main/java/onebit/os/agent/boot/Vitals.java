package onebit.os.agent.boot;

import java.io.IOException;

/** What a client of the box would find. */
public interface Vitals {
    /** {@code status} is HTTP's, or 0 when nothing answered. */
    record Answer(int status, String body) {
        public static final Answer NONE = new Answer(0, "");
    }

    /** One that other machines can reach. */
    boolean hasAddress() throws IOException;

    /** A GET through the proxy, with the box's key. */
    Answer askProxy(String path) throws IOException;
}
