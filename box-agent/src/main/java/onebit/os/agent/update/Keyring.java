package onebit.os.agent.update;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import onebit.os.agent.machine.Machine;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Malformed;
import onebit.os.channel.Channel;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.Versions;
import onebit.os.crypto.Checksums;
import onebit.os.crypto.OpenPgp;

/** The keys that an image trusts, and what they have signed. */
final class Keyring {
    static final String PATH = "/usr/lib/systemd/import-pubring.pgp";
    static final int MAX_SIGNED_SIZE = 1 << 20;

    private static final String CHECK_THE_KEY =
            "the box trusts only the keys in its image's trusted.pgp; release with one of those";

    private final byte[] keys;

    Keyring(byte[] keys) {
        this.keys = keys;
    }

    static boolean isIn(Machine machine) throws IOException {
        return Files.isRegularFile(machine.path(PATH)) && Files.size(machine.path(PATH)) > 0;
    }

    static Keyring of(Machine machine) throws IOException {
        if (!isIn(machine)) {
            throw new BadInput(
                    "updates are off: this image was built with no release key",
                    "run `1bit-os keys`, build the image again, and flash or install it");
        }
        return new Keyring(Files.readAllBytes(machine.path(PATH)));
    }

    int size() throws IOException {
        return OpenPgp.countKeys(keys);
    }

    Channel channel(byte[] file, String name, ReleaseName image) throws IOException {
        var fileName = image.channelFile(name);
        var text = OpenPgp.signedText(file, keys)
                .orElseThrow(() ->
                        new Failed("the channel file %s has no valid signature".formatted(fileName), CHECK_THE_KEY));
        var channel = Channel.parse(text);
        var version = channel.release().version();
        if (!channel.channel().equals(name) || !channel.release().isSameImage(image)) {
            throw new Failed(
                    "%s is signed for another channel, image or engine: it is %s"
                            .formatted(fileName, channel.fileName()),
                    "let `1bit-os release` and `promote` write the channel files, and rename none");
        }
        Malformed.unless(version.isEmpty() || Versions.isValid(version), fileName + " names no valid version");
        return channel;
    }

    Checksums checksums(byte[] text, byte[] signature, ReleaseName release) throws IOException {
        if (!OpenPgp.verifies(text, signature, keys)) {
            throw new Failed("the release's SHA256SUMS has no valid signature", CHECK_THE_KEY);
        }
        var sums = Checksums.parse(new String(text, UTF_8));
        if (!ReleaseName.PARTS.stream()
                .map(release::file)
                .allMatch(file -> sums.files().containsKey(file))) {
            throw new Failed(
                    "the release is not version %s of %s with the %s engine"
                            .formatted(release.version(), release.name(), release.engine()),
                    "a box takes only releases of its own name and engine");
        }
        return sums;
    }
}
