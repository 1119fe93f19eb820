package onebit.os.agent.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Programs;
import onebit.os.api.SettingsRequest;
import onebit.os.base.Io;
import onebit.os.base.Lazy;
import onebit.os.base.Sha256;
import onebit.os.settings.BoxConfig;
import onebit.os.settings.SettingsChange;

/**
 * Settings on a test box: stand-ins for the units that run apply-settings, and an operator's steps. Make it before the
 * box boots.
 */
public final class TestSettings {
    public static final String TIMER = "1bit-settings-reset.timer";
    public static final String RESET = "1bit-settings-reset.service";
    public static final String RELOAD = "1bit-settings-reload.service";

    /** The connection over which the operator asks for changes, and a later one. */
    public static final String OLD_LOGIN = "10.0.0.9 50000 10.0.0.2 22";

    public static final String FRESH_LOGIN = "10.0.0.9 50001 10.0.0.2 22";

    private static final Lazy<List<String>> HOST_KEY = new Lazy<>(TestSettings::makeHostKey);

    /** The files that apply-settings last put in force, by name. */
    public volatile Map<String, String> inForce = Map.of();

    private final TestBox box;

    public TestSettings(TestBox box) throws IOException {
        this.box = box;
        for (var zone : List.of("Asia/Tokyo", "Europe/Berlin")) {
            box.write("/usr/share/zoneinfo/" + zone, "TZif");
        }
        box.write("/proc/net/tcp6", """
                  sl  local_address                         remote_address                        st
                   0: 0000000000000000FFFF00000200000A:0016 0000000000000000FFFF00000900000A:C350 01 00000000:00000000
                """);
        box.systemd.onStart.put(RELOAD, this::apply);
        box.systemd.onStart.put(RESET, () -> {
            Io.deleteTree(box.path("/run/1bit/unconfirmed"));
            apply();
        });
        // As start-settings does, before anything else reads the settings.
        box.atBoot.addFirst(() -> {
            box.write("/run/1bit/host-key", HOST_KEY.get().getFirst());
            for (var file : Io.list(box.path("/var/lib/1bit/settings-next"))) {
                var target = box.path("/var/lib/1bit/settings").resolve(file.getFileName());
                Files.move(file, target, StandardCopyOption.REPLACE_EXISTING);
                if (Files.size(target) == 0) {
                    Files.delete(target);
                }
            }
            apply();
        });
    }

    private void apply() throws IOException {
        var files = new TreeMap<>(stored());
        if (Files.exists(box.path("/run/1bit/unconfirmed"))) {
            files.keySet().removeAll(List.of("ssh-keys", "network", "allow", "wifi", "wifi-file"));
            files.putAll(filesIn("/run/1bit/unconfirmed"));
        }
        inForce = files;
    }

    /** What any version would boot with. */
    public Map<String, String> stored() throws IOException {
        return filesIn("/var/lib/1bit/settings");
    }

    private Map<String, String> filesIn(String folder) throws IOException {
        var files = new TreeMap<String, String>();
        for (var file : DurableFiles.list(box.path(folder))) {
            files.put(DurableFiles.nameOf(file), Files.readString(file));
        }
        return files;
    }

    public void store(Map<String, String> files) throws IOException {
        for (var file : files.entrySet()) {
            box.write("/var/lib/1bit/settings/" + file.getKey(), file.getValue());
        }
    }

    public SettingsChange change(String boxToml) throws IOException {
        box.write("/tmp/box.toml", boxToml);
        return BoxConfig.read(box.path("/tmp/box.toml")).change();
    }

    /** Does not confirm. */
    public SettingsRequest.Plan apply(String boxToml) throws IOException {
        var change = change(boxToml);
        var plan = box.call(new SettingsRequest.MakePlan(change));
        box.call(new SettingsRequest.Apply(change, plan.id()));
        return plan;
    }

    /** As `box HOST config` does it. */
    public void applyAndConfirm(String boxToml) throws IOException {
        var plan = apply(boxToml);
        if (plan.confirmBy().isPresent()) {
            box.call(new SettingsRequest.Confirm(Optional.of(plan.id()), FRESH_LOGIN));
        }
    }

    /** What systemd does at the deadline, with or without an agent. */
    public void passDeadline() throws IOException {
        if (box.systemd.states.remove(TIMER) != null) {
            box.systemd.onStart.get(RESET).run();
        }
    }

    public static String sshKey(String comment) {
        var blob = ByteBuffer.allocate(51).putInt(11).put("ssh-ed25519".getBytes(UTF_8));
        blob.putInt(32).put(Sha256.of(comment.getBytes(UTF_8)).bytes());
        return "ssh-ed25519 %s %s".formatted(Base64.getEncoder().encodeToString(blob.array()), comment);
    }

    public static String publicHostKey() throws IOException {
        return HOST_KEY.get().getLast().strip();
    }

    private static List<String> makeHostKey() throws IOException {
        var folder = Files.createTempDirectory("host-key-");
        try {
            Programs.output("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", folder + "/key");
            return List.of(Files.readString(folder.resolve("key")), Files.readString(folder.resolve("key.pub")));
        } finally {
            Io.deleteTree(folder);
        }
    }
}
