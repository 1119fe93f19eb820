package onebit.os.api;

import java.util.List;
import onebit.os.base.BadInput;

/** Requests about the box as a whole. */
public sealed interface SystemRequest<R> extends Request<R> {
    @Call("reboot")
    record Reboot() implements SystemRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** The journal's last lines, of any boot. {@code onlyProblems} keeps the warnings and errors. */
    @Call("logs")
    record Logs(int lines, boolean onlyProblems) implements SystemRequest<List<String>> {
        public static final int MOST_LINES = 1000;

        public Logs {
            if (lines < 1 || lines > MOST_LINES) {
                throw new BadInput("cannot give %d lines of the log".formatted(lines), "ask for 1 to " + MOST_LINES);
            }
        }

        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    @Call("poweroff")
    record PowerOff() implements SystemRequest<Message> {}
}
