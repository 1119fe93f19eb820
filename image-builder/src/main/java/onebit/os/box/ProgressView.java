package onebit.os.box;

import java.util.function.Consumer;
import onebit.os.api.Reply;
import onebit.os.base.Progress;
import org.jspecify.annotations.Nullable;

/** Shows a box's progress on standard error. */
final class ProgressView implements Consumer<Reply>, AutoCloseable {
    private final String host;
    private Progress.Meter meter = Progress.Meter.NONE;
    private Reply.@Nullable Bytes shown;

    ProgressView(String host) {
        this.host = host;
    }

    @Override
    public void accept(Reply reply) {
        if (reply instanceof Reply.Step step) {
            close();
            Progress.step(label(step.text()));
        } else if (reply instanceof Reply.Bytes bytes) {
            var before = shown;
            if (before == null || !before.what().equals(bytes.what()) || before.total() != bytes.total()) {
                close();
                meter = Progress.meter(label(bytes.what()), bytes.total());
                meter.advance(bytes.done());
            } else {
                meter.advance(bytes.done() - before.done());
            }
            shown = bytes;
        }
    }

    private String label(String text) {
        return host + ": " + text.replaceAll("\\p{Cntrl}", "?");
    }

    @Override
    public void close() {
        meter.close();
        meter = Progress.Meter.NONE;
        shown = null;
    }
}
