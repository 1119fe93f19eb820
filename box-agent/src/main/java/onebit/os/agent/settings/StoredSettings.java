package onebit.os.agent.settings;

import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Map;
import java.util.Optional;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.base.Text;
import onebit.os.channel.Channel;
import onebit.os.settings.BoxSettings;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingsFiles;
import org.apache.commons.lang3.StringUtils;

/** Reads the settings on the data partition. It never throws: one that is unreadable or invalid has its default. */
public final class StoredSettings {
    private final Machine machine;

    /** For a private release server. */
    public record Login(String user, String password) {
        @Override
        public String toString() {
            return "(a login)";
        }
    }

    public StoredSettings(Machine machine) {
        this.machine = machine;
    }

    public String channel() {
        return valid(Setting.CHANNEL).orElse(Channel.STABLE);
    }

    /** "never", or such as "23:00-01:30", which may end at 24:00. One that is invalid is "never". */
    public String rebootWindow() {
        return valid(Setting.REBOOT_WINDOW)
                .orElseGet(() -> read(Setting.REBOOT_WINDOW).values().isEmpty() ? "03:00-05:00" : "never");
    }

    /** Whether updates are held. An invalid value counts as a hold, since the owner probably meant one. */
    public boolean isHeld() {
        return !read(Setting.UPDATE_HOLD).values().isEmpty()
                && !valid(Setting.UPDATE_HOLD).equals(Optional.of("false"));
    }

    /** How long after first seeing a release on its channel the box takes it. */
    public Duration updateDelay() {
        return valid(Setting.UPDATE_DELAY)
                .map(days -> Duration.parse("P" + days))
                .orElse(Duration.ZERO);
    }

    /** Without a setting, the image's own. */
    public ZoneId timeZone() {
        return valid(Setting.TIME_ZONE).or(this::zoneOfImage).map(ZoneId::of).orElse(ZoneOffset.UTC);
    }

    public Optional<Login> updateLogin() {
        return valid(Setting.UPDATE_LOGIN)
                .map(login ->
                        new Login(StringUtils.substringBefore(login, ':'), StringUtils.substringAfter(login, ':')));
    }

    /** How long a model that is not pinned may be idle before it is unloaded. */
    public Optional<Duration> idleTime() {
        return valid(Setting.IDLE_TIME).filter(time -> !time.equals("never")).map(time -> Duration.parse("PT" + time));
    }

    /** The bytes that the loaded models may take together, in place of the engine's own limit. */
    public Optional<Long> memoryLimit() {
        return valid(Setting.MEMORY_LIMIT).map(Text::parseSize);
    }

    /** Whether a change waits for a fresh login. A restart would undo it. */
    public boolean awaitsConfirmation() {
        return Files.exists(machine.run("unconfirmed"));
    }

    private Optional<String> zoneOfImage() {
        try {
            var link = Files.readSymbolicLink(machine.path("/etc/localtime"));
            return Optional.of(StringUtils.substringAfter(link.toString(), "zoneinfo/"))
                    .filter(ZoneId.getAvailableZoneIds()::contains);
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    private Optional<String> valid(Setting setting) {
        return read(setting).valid(setting);
    }

    private BoxSettings read(Setting setting) {
        try {
            var text = DurableFiles.read(machine.state("settings").resolve(setting.file()));
            return SettingsFiles.read(Map.of(setting.file(), text.orElse("")));
        } catch (IOException _) {
            return BoxSettings.NONE;
        }
    }
}
