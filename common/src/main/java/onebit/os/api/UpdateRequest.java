package onebit.os.api;

import java.util.List;
import onebit.os.base.BadInput;
import onebit.os.channel.Versions;

/** Requests about getting a new version into the idle slot, and restarting into it. */
public sealed interface UpdateRequest<R> extends Request<R> {
    enum State {
        /** There is nothing to install. */
        UNCHANGED,
        /** The release is older than the running version. */
        OLDER,
        /** The channel has a version that {@link FromChannel} would install. */
        AVAILABLE,
        /** The files in {@link Result#missing} must be pushed first. */
        NEEDS_FILES,
        /** The version is installed, and waits for a restart. */
        WAITING
    }

    record Result(State state, String version, String text, List<String> missing) {
        public Result(State state, String version, String text) {
            this(state, version, text, List.of());
        }
    }

    @Call("update.status")
    record Status() implements UpdateRequest<UpdateStatus> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Reads the channel as the timer does, and removes a pending version that the channel no longer names. */
    @Call("update.check")
    record Check() implements UpdateRequest<Result> {}

    /** Updates from the channel. With {@code byTimer}, a version whose update was cancelled is skipped. */
    @Call(value = "update.channel", job = true)
    record FromChannel(boolean byTimer) implements UpdateRequest<Result> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Puts one file of a release in the staging folder. */
    @Call("update.put")
    record Put(String name, long length) implements UpdateRequest<Message>, Upload {
        public Put {
            if (!name.matches("\\w[\\w.~+-]{0,199}") || length < 0) {
                throw new BadInput(
                        "that is not the name and size of a release's file", "push the files that SHA256SUMS lists");
            }
        }
    }

    /** Installs the release in the staging folder. */
    @Call(value = "update.pushed", job = true)
    record FromStaging(String version) implements UpdateRequest<Result> {
        public FromStaging {
            if (!Versions.isValid(version)) {
                throw new BadInput("that is not a version", "give the version of the release in the staging folder");
            }
        }
    }

    /** Restarts into the pending version, unless its channel has dropped it. WAITING means that the box restarts. */
    @Call("update.restart")
    record Restart() implements UpdateRequest<Result> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Returns the notes of the version that waits, in Markdown. They are empty if there are none. */
    @Call("update.notes")
    record Notes() implements UpdateRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }

    /** Ends an update that is under way, and removes a version that waits for a restart. */
    @Call("update.cancel")
    record Cancel() implements UpdateRequest<Message> {
        @Override
        public boolean allowedFromPage() {
            return true;
        }
    }
}
