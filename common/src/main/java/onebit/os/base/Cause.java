package onebit.os.base;

/** The kind of a failure, for code that decides what to do next. Each but {@link #UNKNOWN} is given only on evidence. */
public enum Cause {
    OUT_OF_MEMORY("out of memory"),
    DISK_FULL("disk full"),
    NETWORK("network"),
    TIME_OUT("time-out"),
    KILLED("killed by a signal"),
    TOO_HOT("too hot"),
    HOST_BUSY("host busy"),
    UNFIT_VM("the host's VM cannot run it"),
    BOOT_STALLED("boot stalled"),
    COMPILE_ERROR("compile error"),
    PIN_MISMATCH("pin mismatch"),
    TEST_FAILED("test failed"),
    PUBLISH_REFUSED("publish refused"),
    BAD_INPUT("bad input"),
    UNKNOWN("unknown");

    private final String words;

    Cause(String words) {
        this.words = words;
    }

    /** Whether the host is at fault, not what was built, so that no pin can be blamed. */
    public boolean liesWithTheHost() {
        return switch (this) {
            case OUT_OF_MEMORY, DISK_FULL, NETWORK, KILLED, TOO_HOT, HOST_BUSY, UNFIT_VM -> true;
            default -> false;
        };
    }

    @Override
    @com.fasterxml.jackson.annotation.JsonValue
    public String toString() {
        return words;
    }
}
