package onebit.os.agent.settings;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.api.SettingsRequest;
import onebit.os.api.SettingsStatus;
import onebit.os.base.Failure;
import onebit.os.settings.BoxSettings;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingsFiles;
import onebit.os.settings.SshKey;
import onebit.os.settings.SshKeyBlob;
import org.apache.commons.lang3.StringUtils;

/** What clients are told of the settings. It changes nothing. */
record SettingsView(Machine machine, SettingsFolder folder, UnconfirmedChange unconfirmed) {
    SettingsStatus status() {
        var problems = new ArrayList<String>();
        var stored = BoxSettings.NONE;
        var waiting = Optional.<SettingsStatus.Unconfirmed>empty();
        try {
            var files = folder.read();
            stored = SettingsFiles.read(files);
            problems.addAll(SetupImport.problems(machine));
            problems.addAll(new SettingsFit(machine).problems(files));
            waiting = unconfirmed
                    .last()
                    .filter(_ -> unconfirmed.waits())
                    .map(change -> new SettingsStatus.Unconfirmed(change.keys(), unconfirmed.secondsLeft(change)));
        } catch (IOException | Failure e) {
            problems.add("the settings cannot be read: " + e.getMessage());
        }
        return new SettingsStatus(
                hostname(stored), stored.get(Setting.TLS_KEY).isPresent() ? "https" : "http", waiting, problems);
    }

    SettingsRequest.Current current(boolean secrets) throws IOException {
        var stored = SettingsFiles.read(folder.read());
        var values = new HashMap<Setting, String>();
        var withheld = new ArrayList<Setting>();
        for (var setting : stored.values().keySet()) {
            // One bad line must not hide the others.
            var valid = setting.isList()
                    ? stored.items(setting).stream()
                            .flatMap(item -> new BoxSettings(Map.of(setting, item)).valid(setting).stream())
                            .collect(joining("\n"))
                    : stored.valid(setting).orElse("");
            if (!valid.isEmpty() && setting.isSecret() && !secrets) {
                withheld.add(setting);
            } else if (!valid.isEmpty()) {
                values.put(setting, valid);
            }
        }
        var imageKeys = DurableFiles.read(machine.path("/etc/1bit/authorized_keys"))
                .orElse("")
                .lines()
                .flatMap(line -> SshKey.ifValid(line).stream())
                .map(SshKey::line);
        return new SettingsRequest.Current(values, withheld, imageKeys.toList());
    }

    /** How to log in to confirm the change. The box still has its old host name at that point. */
    SettingsRequest.Login loginAfter(BoxSettings before, BoxSettings after) throws IOException {
        Predicate<Setting> changes = setting -> !before.get(setting).equals(after.get(setting));
        var address = after.get(Setting.ADDRESS).filter(_ -> changes.test(Setting.ADDRESS));
        boolean mayMove = Stream.of(Setting.ADDRESS, Setting.WIFI_SSID, Setting.WIFI_PASSWORD, Setting.WIFI_HIDDEN)
                .anyMatch(changes);
        return new SettingsRequest.Login(
                address.map(own -> StringUtils.substringBefore(own, '/')),
                mayMove && address.isEmpty(),
                hostname(before),
                SshKeyBlob.publicKeyIn(Files.readString(machine.run("host-key"))));
    }

    private String hostname(BoxSettings stored) {
        return stored.valid(Setting.HOSTNAME).orElse(machine.image().name());
    }
}
