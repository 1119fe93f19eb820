package onebit.os.api;

import java.util.List;

/** Requests for the box's state. They write nothing to the disk. */
public sealed interface StatusRequest<R> extends Request<R> {
    @Call("status")
    record Get() implements StatusRequest<BoxStatus> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** {@code rows} are those of `box status`, each a label and its text. */
    record WithWords(BoxStatus status, String health, List<List<String>> rows, List<String> problems) {}

    /** For the page, which then says what `box status` and the screen say. */
    @Call("status.words")
    record GetWithWords() implements StatusRequest<WithWords> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /**
     * For 1bit-screen.service. The screen's text goes to a file that only root can read, since it may show the API key.
     */
    @Call("screen")
    record DrawScreen() implements StatusRequest<Message> {}
}
