package onebit.os.agent.testing;

import java.io.IOException;
import java.nio.file.FileSystemException;

/** Counts the steps that change a test box, and cuts the power or fills the disk at one of them. */
public final class Power {
    private long stepsLeft = Long.MAX_VALUE;
    private long writesLeft = Long.MAX_VALUE;
    private boolean cut;
    private boolean full;
    private String where = "nowhere";

    /** An Error, so that no handler can catch it and go on. */
    public static final class Cut extends Error {
        Cut() {
            super("the power is cut", null, false, false);
        }
    }

    /** The next step after this many does not happen. */
    public synchronized void cutAfter(long steps) {
        stepsLeft = steps;
    }

    public synchronized void cutNow() {
        cut = true;
    }

    /** After this many, each write to the data partition fails until {@link #makeRoom}. */
    public synchronized void fillAfter(long writes) {
        writesLeft = writes;
    }

    public synchronized void makeRoom() {
        writesLeft = Long.MAX_VALUE;
        full = false;
    }

    /** A stand-in calls this before each change that it makes. */
    public synchronized void step(String what) {
        requireOn();
        if (stepsLeft-- == 0) {
            cut = true;
            where = what;
            throw new Cut();
        }
    }

    /** A step that needs room on the data partition. */
    public synchronized void write(String what) throws IOException {
        step(what);
        if (!full && writesLeft-- == 0) {
            full = true;
            where = what;
        }
        if (full) {
            throw new FileSystemException(what, null, "No space left on device");
        }
    }

    public synchronized void requireOn() {
        if (cut) {
            throw new Cut();
        }
    }

    public synchronized boolean isCut() {
        return cut;
    }

    public synchronized boolean isFull() {
        return full;
    }

    synchronized String where() {
        return where;
    }

    synchronized void restore() {
        cut = false;
        stepsLeft = Long.MAX_VALUE;
    }
}
