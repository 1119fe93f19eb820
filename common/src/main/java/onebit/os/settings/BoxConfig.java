package onebit.os.settings;

import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import onebit.os.base.BadInput;
import onebit.os.base.IoErrors;
import onebit.os.base.Malformed;
import onebit.os.base.Places;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import onebit.os.crypto.Certificates;
import onebit.os.model.Model;
import onebit.os.model.ModelSources;
import onebit.os.toml.Located;
import onebit.os.toml.TomlTable;
import onebit.os.toml.TomlTable.Form;

/**
 * A checked box.toml.
 *
 * @param setupFiles the text files for the ESP's setup folder, by their names without .txt
 */
public record BoxConfig(SortedMap<String, String> setupFiles, List<Model> models) {
    public static final BoxConfig NONE = new BoxConfig(new TreeMap<>(), List.of());

    private static final String SSH_KEYS = "ssh-keys";
    private static final String TIME_ZONE = "time-zone";
    private static final Form HOST_NAME =
            Form.of("[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?", "letters, digits and inner hyphens, without .local");
    private static final Form API_KEY = Form.of("[A-Za-z0-9._~+/=-]{8,512}", "8 to 512 letters, digits and ._~+/=-");
    private static final Form CHANNEL = Form.of("stable|weekly", "stable or weekly");
    private static final Form WINDOW = Form.of(
            "never|(?!(.*)-\\1$)(([01]\\d|2[0-3]):[0-5]\\d)-(([01]\\d|2[0-3]):[0-5]\\d|24:00)",
            "a span such as 03:00-05:00, or never");

    public static BoxConfig read(Path file) throws IOException {
        var top = TomlTable.read(file)
                .allowing("hostname", "ssh_keys", "api_key", "time_zone", "models", "wifi", "network", "update", "tls");
        var folder = file.resolveSibling("");
        var files = new TreeMap<String, String>();
        top.string("hostname", HOST_NAME).ifPresent(name -> files.put("hostname", name));
        top.secret("api_key", API_KEY).ifPresent(key -> files.put("api-key", key));
        top.string("time_zone", Form.ANY).ifPresent(zone -> files.put(TIME_ZONE, timeZone(zone, top)));
        var keys = new ArrayList<String>();
        for (var entry : Located.listOf(top, "ssh_keys", Form.ANY)) {
            keys.addAll(SshKeys.of(entry, folder));
        }
        var update = top.table("update").allowing("channel", "reboot_window");
        update.string("channel", CHANNEL).ifPresent(channel -> files.put("channel", channel));
        update.string("reboot_window", WINDOW).ifPresent(window -> files.put("reboot-window", window));
        files.putAll(NetworkConfig.wired(top.table("network")));
        files.putAll(NetworkConfig.wifi(top.table("wifi")));
        files.putAll(tls(top.table("tls").allowing("certificate", "key"), folder));
        return new BoxConfig(files, models(top, folder)).withSshKeys(keys);
    }

    public boolean hasSshKeys() {
        return setupFiles.containsKey(SSH_KEYS);
    }

    public BoxConfig withSshKeys(List<String> keys) {
        var files = new TreeMap<>(setupFiles);
        if (!keys.isEmpty()) {
            files.put(SSH_KEYS, String.join("\n", keys));
        }
        return new BoxConfig(files, models);
    }

    public Optional<String> hostName() {
        return Optional.ofNullable(setupFiles.get("hostname"));
    }

    public Optional<String> timeZone() {
        return Optional.ofNullable(setupFiles.get(TIME_ZONE));
    }

    private static String timeZone(String zone, TomlTable top) {
        var known = ZoneId.getAvailableZoneIds().stream()
                .collect(Collectors.toMap(name -> name.toLowerCase(Locale.ROOT), name -> name));
        var name = known.get(zone.strip().toLowerCase(Locale.ROOT));
        if (name == null) {
            throw top.bad(
                    "time_zone",
                    "there is no time zone '%s'".formatted(zone),
                    Text.nearest(zone, known.keySet())
                            .map(nearest -> "did you mean " + known.get(nearest) + "?")
                            .orElse("give a name such as Europe/Berlin"));
        }
        return name;
    }

    private static Map<String, String> tls(TomlTable tls, Path folder) throws IOException {
        if (tls.keys().isEmpty()) {
            return Map.of();
        }
        var pair = new Certificates.Pair(
                TextFile.read(Places.resolve(folder, tls.requiredString("certificate", Form.ANY))),
                TextFile.read(Places.resolve(folder, tls.requiredString("key", Form.ANY))));
        try {
            Certificates.requireMatch(pair);
        } catch (Malformed e) {
            throw tls.bad("certificate", IoErrors.reason(e), "name the PEM files of a certificate and of its key");
        }
        return Map.of("tls-certificate", pair.certificate(), "tls-key", pair.key());
    }

    private static List<Model> models(TomlTable top, Path folder) throws IOException {
        var models = new LinkedHashMap<String, Model>();
        for (var entry : Located.listOf(top, "models", Form.ANY)) {
            try {
                var model = ModelSources.file(Places.resolve(folder, entry.value()));
                var twin = models.putIfAbsent(model.name(), model);
                if (twin != null && !twin.parts().equals(model.parts())) {
                    throw new BadInput("two models are called " + model.name(), "rename one of the files");
                }
            } catch (BadInput e) {
                throw entry.bad(e.problem(), e.fix());
            }
        }
        return List.copyOf(models.values());
    }
}
