package onebit.os.settings;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.model.ModelSources;
import org.apache.commons.io.function.IORunnable;

/**
 * What the files of a setup folder do to a box's settings. A box.toml comes first, and is applied whole or not at all.
 * Each text file is then applied or refused on its own. SSH keys are only ever added, since nobody could confirm a
 * removal.
 */
public final class SetupFiles {
    /** Ends the name of a file whose contents are stored, and which is about to be erased. */
    public static final String TAKEN = ".imported";

    public static final String MODEL_URL = "model-url";
    private static final String SSH_KEY_NAMES = "ssh-keys?|authorized-keys|.*\\.pub";
    private static final List<List<String>> PAIRS =
            List.of(List.of("wifi-file", "wifi"), List.of("tls-certificate", "tls-key"));

    private final SetupFolder folder;
    private final Map<String, String> stored;
    private final Consumer<SettingsChange> boxsOwnCheck;
    private final Set<Setting> named = new HashSet<>();
    private final Set<Path> read = new LinkedHashSet<>();
    private final List<String> refusals = new ArrayList<>();
    private final List<ModelEntry> models = new ArrayList<>();
    private final Map<String, String> modelUrl = new HashMap<>();
    private BoxSettings settings;

    /**
     * What the caller must store, erase and report.
     *
     * @param edits the files to store, with an empty text for one to delete
     * @param models those of a box.toml, which are all on the web
     * @param read the files to erase, in an order that a power cut may interrupt
     * @param refusals errors about files that were read
     * @param unknown messages about unrecognised files, which are left in place
     * @param wantsCode whether the screen is to show a one-time code
     */
    public record Outcome(
            Map<String, String> edits,
            List<ModelEntry> models,
            List<Path> read,
            List<String> refusals,
            List<String> unknown,
            boolean wantsCode) {}

    private SetupFiles(Path folder, Map<String, String> stored, Consumer<SettingsChange> boxsOwnCheck)
            throws IOException {
        this.folder = new SetupFolder(folder);
        this.stored = stored;
        this.boxsOwnCheck = boxsOwnCheck;
        settings = SettingsFiles.read(stored);
    }

    /** {@code stored} is the box's settings folder. {@code boxsOwnCheck} throws for what this box cannot do. */
    public static Outcome read(Path folder, Map<String, String> stored, Consumer<SettingsChange> boxsOwnCheck)
            throws IOException {
        return new SetupFiles(folder, stored, boxsOwnCheck).readAll();
    }

    private Outcome readAll() throws IOException {
        for (var file : unread("box\\.toml")) {
            takeConfig(file);
        }
        for (var file : unread(SSH_KEY_NAMES)) {
            take(
                    List.of(file),
                    () -> addKeys(SshKeys.in(SetupFolder.text(file), line -> shown(file) + ":" + line, this::refuse)));
        }
        for (var file : unread(MODEL_URL)) {
            take(List.of(file), () -> takeModelUrl(SetupFolder.text(file)));
        }
        var signIn = unread("sign-?in");
        read.addAll(signIn);
        for (var names : PAIRS) {
            takeTexts(unread(String.join("|", names)));
        }
        for (var file : unread(String.join("|", SettingsFiles.NAMES))) {
            takeTexts(List.of(file));
        }
        var edits = SettingsFiles.edits(stored, named, settings);
        edits.putAll(modelUrl);
        var unknown = unread(".*").stream()
                .map(file -> shown(file) + " is not a name that setup/README.txt lists")
                .toList();
        return new Outcome(edits, models, List.copyOf(read), refusals, unknown, !signIn.isEmpty());
    }

    private List<Path> unread(String names) {
        return folder.waiting().stream()
                .filter(file -> !read.contains(file) && SetupFolder.nameOf(file).matches(names))
                .toList();
    }

    private void takeConfig(Path file) throws IOException {
        var beside = new ArrayList<Path>();
        try {
            var config = BoxConfig.parse(file.getFileSystem().getPath(shown(file)), configText(file), path -> {
                beside.add(folder.beside(path));
                return SetupFolder.text(beside.getLast());
            });
            var values = new HashMap<>(config.change().values());
            var keys = Objects.toString(values.remove(Setting.SSH_KEYS), "");
            apply(config.with(new SettingsChange(values)));
            addKeys(keys.lines().map(SshKey::parse).toList());
            config.models().forEach(this::takeModel);
            read.addAll(beside);
        } catch (BadInput e) {
            refuse(e.problem().startsWith(shown(file)) ? e : e.at(shown(file)));
            // A refused box.toml's TLS key must still be erased. Its public keys stay, and are imported on their own.
            unread(".*").stream()
                    .filter(other -> !other.equals(file) && !isKnown(other) && holdsPrivateKey(other))
                    .forEach(read::add);
        }
        read.add(file);
    }

    private static String configText(Path file) {
        var text = SetupFolder.text(file);
        if (text.contains("\uFFFD")) {
            throw new BadInput("it is not UTF-8 or UTF-16 text", "save it as UTF-8");
        }
        return text;
    }

    private static boolean isKnown(Path file) {
        var name = SetupFolder.nameOf(file);
        return name.matches(SSH_KEY_NAMES) || SettingsFiles.NAMES.contains(name);
    }

    private static boolean holdsPrivateKey(Path file) {
        try {
            return SetupFolder.text(file).contains("PRIVATE KEY-----");
        } catch (BadInput _) {
            return false;
        }
    }

    private void takeModel(ModelEntry entry) {
        if (ModelSources.isLocal(entry.source())) {
            refusals.add(
                    entry.where()
                            + ": a model's file cannot come through setup/, and was left out; add it with `1bit-os box HOST model add`");
        } else {
            models.add(entry);
        }
    }

    private void takeModelUrl(String text) {
        var source = text.strip().lines().findFirst().orElse("").strip();
        if (ModelSources.isLocal(source)) {
            throw new BadInput(
                    "it holds no model's address", "give one that starts with https://, or hf:OWNER/REPO:QUANT");
        }
        modelUrl.put(MODEL_URL, source + "\n");
    }

    private void takeTexts(List<Path> files) throws IOException {
        take(files, () -> {
            var texts = new HashMap<String, String>();
            files.forEach(file -> texts.put(SetupFolder.nameOf(file), SetupFolder.text(file)));
            apply(BoxConfig.NONE.with(SetupTexts.changeOf(texts, SettingsFiles.of(settings))));
        });
    }

    private void take(List<Path> files, IORunnable taking) throws IOException {
        read.addAll(files);
        try {
            taking.run();
        } catch (BadInput e) {
            refuse(e.at(files.stream().map(SetupFiles::shown).collect(joining(" and "))));
        }
    }

    private void apply(BoxConfig config) throws IOException {
        boxsOwnCheck.accept(config.change());
        settings = config.applyTo(settings);
        named.addAll(config.change().values().keySet());
    }

    // The stored lines stay as they are, also any that this version cannot read.
    private void addKeys(List<SshKey> keys) {
        var values = new HashMap<>(settings.values());
        values.put(
                Setting.SSH_KEYS,
                Stream.concat(keys.stream().map(SshKey::line), settings.items(Setting.SSH_KEYS).stream())
                        .distinct()
                        .collect(joining("\n")));
        settings = new BoxSettings(values);
    }

    private void refuse(BadInput refusal) {
        refusals.add("%s; it was refused and erased: %s".formatted(refusal.problem(), refusal.fix()));
    }

    private static String shown(Path file) {
        return "setup/" + SetupFolder.fileName(file);
    }
}
