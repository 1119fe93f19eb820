package onebit.os.release;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Sha256;
import onebit.os.channel.Manifest;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.crypto.OpenPgp;
import onebit.os.keys.SigningKeys;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.io.function.IOFunction;

/** A release's folder, whose files are those that its signed checksums list. */
public record SignedRelease(ReleaseName name, Path folder, Checksums sums) {
    public static SignedRelease read(Path folder, SigningKeys keys) throws IOException {
        if (!Files.exists(folder.resolve(Checksums.NAME)) || !Files.exists(folder.resolve(Checksums.SIGNATURE))) {
            throw Target.refusal(folder + " is not signed", "make releases with `1bit-os release` or `1bit-os weekly`");
        }
        IOFunction<String, InputStream> files = file -> Files.newInputStream(folder.resolve(file));
        var sums = verify(folder.toString(), files, keys);
        var name = ReleaseName.in(sums)
                .orElseThrow(() -> Target.refusal(folder + " has no root", "make the release again"));
        return new SignedRelease(name, folder, sums);
    }

    /** Reads every file of a release, wherever it is, and checks it against the signed checksums. */
    public static Checksums verify(String where, IOFunction<String, InputStream> files, SigningKeys keys)
            throws IOException {
        try {
            return readAndCompare(where, files, keys);
        } catch (NoSuchFileException e) {
            throw Target.refusal(
                    "%s lacks %s".formatted(where, FilenameUtils.getName(e.getFile())),
                    "remove that release, and make a new one");
        }
    }

    private static Checksums readAndCompare(String where, IOFunction<String, InputStream> files, SigningKeys keys)
            throws IOException {
        byte[] text;
        try (var sums = files.apply(Checksums.NAME);
                var signature = files.apply(Checksums.SIGNATURE)) {
            text = sums.readAllBytes();
            if (!OpenPgp.verifies(text, signature.readAllBytes(), keys.trusted().orElse(new byte[0]))) {
                throw Target.refusal(
                        "%s is not signed by a key in %s".formatted(where, keys.folder()),
                        "make a new release with these keys");
            }
        }
        var sums = Checksums.parse(new String(text, UTF_8));
        for (var file : sums.files().entrySet()) {
            try (var in = files.apply(file.getKey())) {
                if (!Sha256.of(in).equals(file.getValue())) {
                    throw Target.refusal(
                            "%s in %s does not match the signed checksums".formatted(file.getKey(), where),
                            "remove that release, and make a new one");
                }
            }
        }
        return sums;
    }

    public List<Path> files() {
        return Stream.concat(sums.files().keySet().stream(), Stream.of(Checksums.NAME, Checksums.SIGNATURE))
                .map(folder::resolve)
                .toList();
    }

    public Manifest manifest() throws IOException {
        return Manifest.parse(Files.readAllBytes(folder.resolve(name.file(ReleaseName.MANIFEST))));
    }
}
