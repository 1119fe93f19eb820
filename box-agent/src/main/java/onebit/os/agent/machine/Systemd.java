package onebit.os.agent.machine;

import java.io.IOException;
import java.util.List;
import java.util.SortedMap;

/** The service manager. Each change waits until systemd has made it, and throws if it failed. */
public interface Systemd {
    /** {@code active} and {@code sub} are systemd's own words, such as "active" and "running". */
    record UnitState(String active, String sub, String invocation) {
        public boolean isRunning() {
            return sub.equals("running");
        }
    }

    void start(String unit) throws IOException;

    void stop(String unit) throws IOException;

    /** Also starts a unit that has stopped or failed. */
    void restart(String unit) throws IOException;

    /** With SIGKILL, to each of its processes. */
    void kill(String unit) throws IOException;

    void reload(String unit) throws IOException;

    UnitState state(String unit) throws IOException;

    List<String> failedUnits() throws IOException;

    /** How often each unit was restarted lately. */
    SortedMap<String, Long> restarts() throws IOException;

    /** What the unit's own processes last wrote in this boot. */
    List<String> lastLines(String unit, int count) throws IOException;

    /** The last entries of all units, each with its time and its source, and cut to a length. */
    List<String> journal(int count, boolean onlyProblems) throws IOException;

    /** Returns at once, and restarts the box a moment later, so that a client still gets its reply. */
    void reboot() throws IOException;

    /** As {@link #reboot}. */
    void powerOff() throws IOException;
}
