package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.api.SettingsRequest;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import onebit.os.box.Box;
import onebit.os.settings.BoxConfig;
import onebit.os.settings.BoxSettings;
import onebit.os.settings.Setting;
import onebit.os.settings.SettingsChange;
import onebit.os.settings.SshKey;
import onebit.os.settings.SshKeys;
import org.apache.commons.lang3.StringUtils;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "ssh-key",
        description = "List, add and remove the keys that may log in.",
        synopsisSubcommandLabel = "COMMAND")
final class SshKeyCommand {
    @ParentCommand
    BoxCommand boxes = new BoxCommand();

    /** @param fromImage whether the key comes from an overlay, so that only a new image can remove it */
    record Listed(String fingerprint, String type, String comment, String options, boolean fromImage) {
        static Listed of(SshKey key, boolean fromImage) {
            return new Listed(key.fingerprint(), key.type(), key.comment(), key.options(), fromImage);
        }

        List<String> row() {
            return List.of(fingerprint, type, comment, options, fromImage ? "(in the image)" : "");
        }
    }

    @Command(description = "List the keys by their fingerprints.")
    int list(@Option(names = "--json", description = "Print them as JSON, by host.") boolean json) throws IOException {
        return json
                ? boxes.asJson(SshKeyCommand::listed)
                : boxes.asText(box -> StringUtils.defaultIfEmpty(
                        Text.columns(listed(box).stream().map(Listed::row)), "The box has no SSH key of its own."));
    }

    @Command(description = "Add the keys in a file.")
    int add(@Parameters(paramLabel = "FILE", description = "Such as id_ed25519.pub.") Path file) throws IOException {
        var added = SshKeys.in(TextFile.read(file), file.toString());
        return boxes.asText(box -> set(
                box, Stream.concat(ownKeys(read(box)).stream(), added.stream()).toList()));
    }

    @Command(description = "Remove a key. The box undoes that unless a fresh login works without it.")
    int remove(@Parameters(paramLabel = "KEY", description = "Its fingerprint or its comment.") String name)
            throws IOException {
        return boxes.asText(box -> {
            var fingerprint = fingerprintOf(name, listed(box));
            return set(
                    box,
                    ownKeys(read(box)).stream()
                            .filter(key -> !key.fingerprint().equals(fingerprint))
                            .toList());
        });
    }

    private static String fingerprintOf(String name, List<Listed> keys) {
        var named = keys.stream()
                .filter(key -> !name.isEmpty()
                        && (key.comment().equals(name)
                                || List.of(name, "SHA256:" + name).contains(key.fingerprint())))
                .map(Listed::fingerprint)
                .distinct()
                .toList();
        if (named.size() != 1) {
            throw new BadInput(
                    named.isEmpty() ? "the box has no such key" : "%d keys have this comment".formatted(named.size()),
                    "give a fingerprint that `ssh-key list` shows");
        }
        if (keys.stream().anyMatch(key -> key.fromImage() && key.fingerprint().equals(named.getFirst()))) {
            throw new BadInput(
                    "this key is part of the image",
                    "take it out of the overlay's /etc/1bit/authorized_keys, and update the box");
        }
        return named.getFirst();
    }

    private String set(Box box, List<SshKey> keys) throws IOException {
        var change = SettingsChange.NONE.with(Setting.SSH_KEYS, SshKeys.lines(keys));
        return ConfigCommand.change(boxes, box, BoxConfig.NONE.with(change), false);
    }

    private static List<Listed> listed(Box box) throws IOException {
        var current = read(box);
        return Stream.concat(
                        ownKeys(current).stream().map(key -> Listed.of(key, false)),
                        current.imageKeys().stream().map(line -> Listed.of(SshKey.parse(line), true)))
                .toList();
    }

    private static SettingsRequest.Current read(Box box) throws IOException {
        return box.call(new SettingsRequest.Read(false));
    }

    private static List<SshKey> ownKeys(SettingsRequest.Current current) {
        return new BoxSettings(current.values()).sshKeys();
    }
}
