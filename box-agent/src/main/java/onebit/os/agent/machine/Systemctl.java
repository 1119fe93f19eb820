package onebit.os.agent.machine;

import java.io.IOException;
import java.io.StringReader;
import java.util.List;
import java.util.Properties;
import java.util.SortedMap;
import onebit.os.base.Task;
import onebit.os.status.UnitRestarts;
import org.apache.commons.lang3.StringUtils;

/** The real systemd. */
public final class Systemctl implements Systemd {
    private static final int LONGEST_ENTRY = 500;

    @Override
    public void start(String unit) throws IOException {
        Programs.output("systemctl", "start", "--", unit);
    }

    @Override
    public void stop(String unit) throws IOException {
        Programs.output("systemctl", "stop", "--", unit);
        // Otherwise a failed unit would stay listed as a problem. It runs in the background to keep model swaps fast.
        Task.start(() -> Programs.attempt(List.of("systemctl", "reset-failed", "--", unit)));
    }

    @Override
    public void restart(String unit) throws IOException {
        // systemd would refuse a unit that has hit its start limit. The reset may fail if the unit is not loaded.
        Programs.attempt(List.of("systemctl", "reset-failed", "--", unit));
        Programs.output("systemctl", "restart", "--", unit);
    }

    @Override
    public void kill(String unit) throws IOException {
        Programs.output("systemctl", "kill", "--signal=KILL", "--", unit);
    }

    @Override
    public void reload(String unit) throws IOException {
        Programs.output("systemctl", "reload", "--", unit);
    }

    @Override
    public UnitState state(String unit) throws IOException {
        var values = new Properties();
        values.load(new StringReader(
                Programs.output("systemctl", "show", "--property=ActiveState,SubState,InvocationID", "--", unit)));
        return new UnitState(
                values.getProperty("ActiveState", ""),
                values.getProperty("SubState", ""),
                values.getProperty("InvocationID", ""));
    }

    @Override
    public List<String> failedUnits() throws IOException {
        return Programs.output("systemctl", "--failed", "--plain", "--no-legend")
                .lines()
                .map(line -> StringUtils.substringBefore(line, ' '))
                .toList();
    }

    @Override
    public SortedMap<String, Long> restarts() throws IOException {
        return UnitRestarts.parse(Programs.output(UnitRestarts.COMMAND));
    }

    @Override
    public List<String> lastLines(String unit, int count) throws IOException {
        Programs.attempt(List.of("journalctl", "--sync"));
        return Programs.output(
                        "journalctl", "--quiet", "--boot", "--output=cat", "--lines=" + count, "_SYSTEMD_UNIT=" + unit)
                .lines()
                .toList();
    }

    @Override
    public List<String> journal(int count, boolean onlyProblems) throws IOException {
        return Programs.output(
                        "journalctl",
                        "--quiet",
                        "--no-hostname",
                        "--truncate-newline",
                        "--lines=" + count,
                        "--priority=" + (onlyProblems ? "warning" : "info"))
                .lines()
                .map(line -> StringUtils.abbreviate(line, LONGEST_ENTRY))
                .toList();
    }

    @Override
    public void reboot() throws IOException {
        inASecond("reboot");
    }

    @Override
    public void powerOff() throws IOException {
        inASecond("poweroff");
    }

    private static void inASecond(String verb) throws IOException {
        Programs.output(
                "systemd-run", "--quiet", "--on-active=1", "--timer-property=AccuracySec=100ms", "systemctl", verb);
    }
}
