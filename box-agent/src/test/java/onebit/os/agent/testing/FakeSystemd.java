package onebit.os.agent.testing;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import onebit.os.agent.machine.Systemd;
import org.apache.commons.io.function.IORunnable;

/** Units that start and stop as they are told to. A test gives a unit its behaviour with {@link #onStart}. */
public final class FakeSystemd implements Systemd {
    public final SortedMap<String, Long> automaticRestarts = new ConcurrentSkipListMap<>();

    private static final UnitState INACTIVE = new UnitState("inactive", "dead", "");

    /** Each change in this boot, such as "restart ssh.service" or "reboot". */
    public final List<String> log = new CopyOnWriteArrayList<>();

    public final Map<String, UnitState> states = new ConcurrentHashMap<>();
    public final Map<String, List<String>> lines = new ConcurrentHashMap<>();

    /** Runs when the unit starts. If it throws an IOException, the unit has failed. */
    public final Map<String, IORunnable> onStart = new ConcurrentHashMap<>();

    private final Power power;

    FakeSystemd(Power power) {
        this.power = power;
    }

    private void change(String what) {
        power.step(what);
        log.add(what);
    }

    private void launch(String unit) throws IOException {
        var invocation = UUID.randomUUID().toString();
        states.put(unit, new UnitState("active", "running", invocation));
        try {
            onStart.getOrDefault(unit, IORunnable.noop()).run();
        } catch (IOException e) {
            states.put(unit, new UnitState("failed", "failed", invocation));
            throw e;
        }
    }

    @Override
    public void start(String unit) throws IOException {
        change("start " + unit);
        if (!state(unit).active().equals("active")) {
            launch(unit);
        }
    }

    @Override
    public void stop(String unit) {
        change("stop " + unit);
        states.remove(unit);
    }

    @Override
    public void restart(String unit) throws IOException {
        change("restart " + unit);
        launch(unit);
    }

    @Override
    public void kill(String unit) {
        change("kill " + unit);
    }

    @Override
    public void reload(String unit) {
        change("reload " + unit);
    }

    @Override
    public UnitState state(String unit) {
        power.requireOn();
        return states.getOrDefault(unit, INACTIVE);
    }

    @Override
    public SortedMap<String, Long> restarts() {
        return automaticRestarts;
    }

    @Override
    public List<String> failedUnits() {
        return states.keySet().stream()
                .filter(unit -> state(unit).active().equals("failed"))
                .sorted()
                .toList();
    }

    @Override
    public List<String> lastLines(String unit, int count) {
        var all = lines.getOrDefault(unit, List.of());
        return all.subList(Math.max(0, all.size() - count), all.size());
    }

    @Override
    public List<String> journal(int count, boolean onlyProblems) {
        return lastLines("", count);
    }

    @Override
    public void reboot() {
        change("reboot");
    }

    @Override
    public void powerOff() {
        change("poweroff");
    }

    void boot() {
        log.clear();
        states.clear();
    }
}
