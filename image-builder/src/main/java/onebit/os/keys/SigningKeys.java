package onebit.os.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import onebit.os.base.AtomicFile;
import onebit.os.base.BadInput;
import onebit.os.base.Malformed;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.base.ValueHash;
import onebit.os.crypto.Certificates;
import onebit.os.crypto.OpenPgp;
import onebit.os.definition.Definition;
import org.apache.commons.lang3.ArrayUtils;

/** The folder with the user's signing keys. Any of them may be missing. */
public record SigningKeys(Path folder) {
    public static final String RELEASE = "release.key";
    public static final String SPARE = "spare.key";
    public static final String TRUSTED = "trusted.pgp";
    public static final String SECURE_BOOT_KEY = "secure-boot.key";
    public static final String SECURE_BOOT_CERTIFICATE = "secure-boot.crt";
    public static final String KEYRING_IN_IMAGE = "/usr/lib/systemd/import-pubring.pgp";
    public static final String CERTIFICATE_ON_ESP = "/1bit/secure-boot.cer";

    public static SigningKeys ofUser() {
        return new SigningKeys(Places.keys());
    }

    /** The public keys that an image accepts releases from: the release key and the spare. */
    public Optional<byte[]> trusted() throws IOException {
        return read(TRUSTED);
    }

    public byte[] releaseKey() throws IOException {
        return read(RELEASE)
                .orElseThrow(() -> new BadInput(
                        "there is no release key in %s, and a release must be signed".formatted(folder),
                        "run `1bit-os keys`, then build the image again"));
    }

    public boolean signsForSecureBoot() {
        return Files.exists(folder.resolve(SECURE_BOOT_KEY));
    }

    /** Makes the keys that are not there yet, and returns their files. */
    public List<Path> makeMissing() throws IOException {
        for (var at = folder.toAbsolutePath().normalize(); at != null; at = at.getParent()) {
            if (Files.exists(at.resolve(Definition.FILE_NAME))) {
                throw new BadInput(
                        "%s is inside the project %s, where a key is easily committed".formatted(folder, at),
                        "keep the keys in another folder");
            }
        }
        Files.createDirectories(
                folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        var made = new ArrayList<Path>();
        // The list of trusted keys comes last, so a run that was cut short is finished by the next.
        if (trusted().isEmpty()) {
            for (var name : List.of(RELEASE, SPARE)) {
                if (read(name).isEmpty()) {
                    made.add(write(name, OpenPgp.newSecretKey("1bit OS releases")));
                }
            }
            made.add(trust(releaseKey(), read(SPARE).orElseThrow()));
        }
        if (!signsForSecureBoot() && read(SECURE_BOOT_CERTIFICATE).isEmpty()) {
            var pair = Certificates.selfSigned("1bit OS Secure Boot");
            made.add(write(SECURE_BOOT_KEY, pair.key().getBytes(UTF_8)));
            made.add(write(SECURE_BOOT_CERTIFICATE, pair.certificate().getBytes(UTF_8)));
        }
        return made;
    }

    /** Makes the spare the release key and makes a new spare. What it replaces is kept in a folder, which it returns. */
    public Path rotate(Path spareFile) throws IOException {
        var spare = Files.readAllBytes(spareFile);
        try {
            if (!OpenPgp.verifies(spare, OpenPgp.sign(spare, spare), trusted().orElse(new byte[0]))
                    || Arrays.equals(spare, read(RELEASE).orElse(null))) {
                throw new Malformed("it is not the spare that %s names".formatted(folder.resolve(TRUSTED)));
            }
        } catch (Malformed e) {
            throw new BadInput(
                    "%s is invalid: %s".formatted(spareFile, e.getMessage()),
                    "name the spare.key that `1bit-os keys` made",
                    e);
        }
        var nextSpare = OpenPgp.newSecretKey("1bit OS releases");
        var retired = Files.createTempDirectory(folder, "retired-");
        for (var name : List.of(RELEASE, SPARE, TRUSTED)) {
            if (Files.exists(folder.resolve(name))) {
                Files.copy(folder.resolve(name), retired.resolve(name), StandardCopyOption.COPY_ATTRIBUTES);
            }
        }
        write(RELEASE, spare);
        write(SPARE, nextSpare);
        trust(spare, nextSpare);
        return retired;
    }

    /** Stands for the keys in a cache key, without any secret. */
    public Sha256 publicParts() throws IOException {
        return ValueHash.of(List.of(
                trusted().map(Sha256::of),
                signsForSecureBoot(),
                read(SECURE_BOOT_CERTIFICATE).map(Sha256::of)));
    }

    private Path trust(byte[] release, byte[] spare) throws IOException {
        return write(TRUSTED, ArrayUtils.addAll(OpenPgp.publicKeyOf(release), OpenPgp.publicKeyOf(spare)));
    }

    private Optional<byte[]> read(String name) throws IOException {
        var file = folder.resolve(name);
        return Files.notExists(file) ? Optional.empty() : Optional.of(Files.readAllBytes(file));
    }

    private Path write(String name, byte[] bytes) throws IOException {
        AtomicFile.write(folder.resolve(name), file -> {
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
            Files.write(file, bytes);
        });
        return folder.resolve(name);
    }
}
