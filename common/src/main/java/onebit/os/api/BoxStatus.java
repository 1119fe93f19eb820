package onebit.os.api;

import java.util.List;
import java.util.Optional;

/**
 * A box's state at one moment. Its text may come from anywhere, and may hold control characters. A part that could not
 * be read is empty, and {@code problems} says why.
 *
 * @param jobs the running jobs
 * @param problems problems that belong to none of the other fields
 */
public record BoxStatus(
        Identity identity,
        Hardware hardware,
        Optional<Sensors> sensors,
        Optional<ServingStatus> serving,
        Optional<ModelStatus> models,
        Optional<SettingsStatus> settings,
        Optional<UpdateStatus> updates,
        List<JobRequest.Summary> jobs,
        List<String> problems) {
    /** The scheme of the box's page, or the default one while the state of serving cannot be read. */
    public String pageScheme() {
        return serving.map(ServingStatus::scheme).orElse("http");
    }

    /**
     * Which box this is, and what it runs.
     *
     * @param bootId differs from one boot to the next
     */
    public record Identity(
            String host, List<String> addresses, String name, String version, String engine, String bootId) {}

    public record Sensors(Optional<Long> millidegrees, Optional<String> powerMode) {}
}
