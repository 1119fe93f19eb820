package onebit.os.agent.settings;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.base.BadInput;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingsChange;
import onebit.os.settings.SettingsFiles;
import org.apache.commons.lang3.StringUtils;

/** Whether this box can do what a valid setting asks. */
record SettingsFit(Machine machine) {
    private static final String PROFILE = "/sys/firmware/acpi/platform_profile";

    void require(SettingsChange change) throws IOException {
        requireAtBoot(change);
        if (change.sets(Setting.POWER_MODE)) {
            requirePowerMode(requireNonNull(change.values().get(Setting.POWER_MODE)));
        }
    }

    /** Skips the power mode, whose driver is not loaded this early in a boot. */
    void requireAtBoot(SettingsChange change) {
        if (change.sets(Setting.TIME_ZONE)) {
            requireZone(requireNonNull(change.values().get(Setting.TIME_ZONE)));
        }
    }

    /** What is wrong with the stored settings, which another version or a person may have written. */
    List<String> problems(Map<String, String> files) throws IOException {
        var problems = new ArrayList<String>();
        var stored = SettingsFiles.read(files);
        for (var setting : stored.values().keySet()) {
            // The gateway and the proxy report on their own, and reading certificates is slow.
            if (setting == Setting.API_KEY || setting == Setting.TLS_KEY || setting == Setting.TLS_CERTIFICATE) {
                continue;
            }
            try {
                require(SettingsChange.NONE.with(setting, stored.get(setting).orElseThrow()));
            } catch (BadInput e) {
                problems.add("settings/%s: %s; %s".formatted(setting.file(), e.problem(), e.fix()));
            }
        }
        var network = files.getOrDefault(Setting.ADDRESS.file(), "");
        if (!network.isBlank() && !network.contains("[Match]")) {
            problems.add(
                    "settings/network is not applied; set or unset network.address with `1bit-os box HOST config`");
        }
        return problems;
    }

    private void requireZone(String zone) {
        if (!Files.isRegularFile(machine.path("/usr/share/zoneinfo/" + zone))) {
            throw new BadInput(
                    "the box does not have the old time zone name " + zone,
                    "give the zone's present name, such as America/New_York");
        }
    }

    private void requirePowerMode(String mode) throws IOException {
        var choices = List.of(StringUtils.split(
                DurableFiles.read(machine.path(PROFILE + "_choices")).orElse("")));
        if (choices.isEmpty()) {
            throw new BadInput(
                    "this box's firmware offers no power mode through ACPI",
                    "leave power_mode unset, and choose the mode in the firmware setup");
        }
        if (!choices.contains(mode)) {
            throw new BadInput(
                    "this box's firmware has no power mode '%s'".formatted(mode),
                    "give " + String.join(" or ", choices));
        }
    }
}
