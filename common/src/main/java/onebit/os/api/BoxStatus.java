package onebit.os.api;

import java.util.List;

/** A box's state at one moment. Its text may come from anywhere, and may hold control characters. */
public record BoxStatus(Identity identity, Hardware hardware, List<JobRequest.Summary> jobs, List<String> problems) {
    /**
     * Which box this is, and what it runs.
     *
     * @param bootId differs from one boot to the next
     */
    public record Identity(
            String host, List<String> addresses, String name, String version, String engine, String bootId) {}
}
