package onebit.os.agent.settings;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.agent.machine.DurableFiles;
import onebit.os.agent.machine.Machine;
import onebit.os.agent.serving.ApiKeys;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingsFiles;

/**
 * /var/lib/1bit/settings, whose files change atomically as a set. The new files are written to a folder beside it, and
 * renaming that folder to settings-next commits the change. Moving the files in from there needs no free space;
 * start-settings does the same at boot, with no Java.
 */
final class SettingsFolder {
    /** The screen shows a key that has this file beside it. */
    static final String KEY_IS_OURS = "api-key-is-ours";

    private final Path folder;
    private final Path staged;
    private final Path next;

    SettingsFolder(Machine machine) {
        folder = machine.state("settings");
        staged = machine.state("settings-staged");
        next = machine.state("settings-next");
    }

    /** The settings' files that exist, by name. */
    SortedMap<String, String> read() throws IOException {
        var files = new TreeMap<String, String>();
        for (var name : SettingsFiles.NAMES) {
            DurableFiles.read(folder.resolve(name)).ifPresent(text -> files.put(name, text));
        }
        return files;
    }

    /**
     * Adds the marker files for a change of the API key. A key that the owner set is never shown. If the key is unset,
     * the box generates one, since the old key would otherwise keep working until the next boot.
     */
    static Map<String, String> withApiKeyRules(Map<String, String> edits) {
        var all = new TreeMap<>(edits);
        var key = edits.get(Setting.API_KEY.file());
        if (key != null) {
            all.put("api-key-is-rotated", "");
            all.put(KEY_IS_OURS, key.isEmpty() ? "\n" : "");
            all.put(Setting.API_KEY.file(), key.isEmpty() ? ApiKeys.random() + "\n" : key);
        }
        return all;
    }

    /** The edits that take these back. */
    Map<String, String> reverseOf(Map<String, String> edits) throws IOException {
        var reverse = new TreeMap<String, String>();
        for (var name : edits.keySet()) {
            // An empty api-key shuts the API, so restore it as a newline: an empty text would delete the file.
            reverse.put(
                    name,
                    DurableFiles.read(folder.resolve(name))
                            .map(text -> text.isEmpty() ? "\n" : text)
                            .orElse(""));
        }
        return reverse;
    }

    /** An empty text deletes its file. If this throws for a full disk, nothing has changed. */
    void commit(Map<String, String> edits) throws IOException {
        finish();
        if (edits.isEmpty()) {
            return;
        }
        try {
            makePrivate(folder);
            makePrivate(staged);
            for (var edit : edits.entrySet()) {
                DurableFiles.write(staged.resolve(edit.getKey()), edit.getValue(), DurableFiles.PRIVATE);
            }
            DurableFiles.rename(staged, next);
        } finally {
            finish();
        }
    }

    /** Completes a change that was committed, and discards one that was only staged. */
    void finish() throws IOException {
        DurableFiles.deleteTree(staged);
        // Deletions first, so that an owner's key is never marked as one to show.
        for (var file : DurableFiles.list(next)) {
            if (Files.size(file) == 0) {
                DurableFiles.delete(folder.resolve(DurableFiles.nameOf(file)));
                DurableFiles.delete(file);
            }
        }
        for (var file : DurableFiles.list(next)) {
            DurableFiles.rename(file, folder.resolve(DurableFiles.nameOf(file)));
        }
        DurableFiles.deleteTree(next);
    }

    static void makePrivate(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(requireNonNull(folder.getParent()));
            Files.createDirectory(
                    folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
    }
}
