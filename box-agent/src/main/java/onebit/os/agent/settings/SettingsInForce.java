package onebit.os.agent.settings;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.ApiKeys;
import onebit.os.agent.serving.Proxy;
import onebit.os.settings.Setting;
import org.apache.commons.io.function.IORunnable;

/** Brings settings into force on a running box, through the same script as a boot does. */
final class SettingsInForce {
    /** Puts the unconfirmed change in force. */
    static final String RELOAD = "1bit-settings-reload.service";

    /** Drops any unconfirmed change, and puts the stored settings in force. It does no harm at any time. */
    static final String RESET = "1bit-settings-reset.service";

    /** Starts {@link #RESET} at the deadline, whatever has become of the agent. */
    static final String TIMER = "1bit-settings-reset.timer";

    private final Machine machine;
    private final ApiKeys apiKeys;
    private final Proxy proxy;
    private final Path marker;

    SettingsInForce(Machine machine, ApiKeys apiKeys, Proxy proxy) {
        this.machine = machine;
        this.apiKeys = apiKeys;
        this.proxy = proxy;
        marker = machine.run("settings-changing");
    }

    /** Until {@link #unconfirmed} or {@link #stored} has ended, a restarted agent gets these from {@link #interrupted}. */
    void expectChangeOf(Set<String> files) throws IOException {
        DurableFiles.write(marker, String.join("\n", files), DurableFiles.PRIVATE);
    }

    Optional<Set<String>> interrupted() throws IOException {
        return DurableFiles.read(marker).map(text -> Set.copyOf(text.lines().toList()));
    }

    void startDeadline() throws IOException {
        machine.systemd().restart(TIMER);
    }

    /** {@code then} runs once the unconfirmed change is in force. */
    void unconfirmed(IORunnable then) throws IOException {
        machine.systemd().restart(RELOAD);
        then.run();
        DurableFiles.delete(marker);
    }

    /** {@code changed} are the files that may differ from what is in force. */
    void stored(Set<String> changed) throws IOException {
        machine.systemd().restart(RESET);
        machine.systemd().stop(TIMER);
        if (changed.contains(Setting.TLS_CERTIFICATE.file()) || changed.contains(Setting.TLS_KEY.file())) {
            proxy.applyTls();
        }
        if (changed.contains(Setting.API_KEY.file())) {
            apiKeys.putStoredInForce();
        }
        DurableFiles.delete(marker);
    }
}
