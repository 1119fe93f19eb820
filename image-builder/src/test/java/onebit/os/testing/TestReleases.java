package onebit.os.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Json;
import onebit.os.base.Sha256;
import onebit.os.channel.Manifest;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.crypto.OpenPgp;
import onebit.os.format.Uki;
import onebit.os.keys.SigningKeys;
import onebit.os.release.SignedRelease;

/** Signed releases of a few bytes, with all that publishing and promoting read. */
public record TestReleases(Path folder, SigningKeys keys) {
    public static Manifest manifest(String version, String firmware, boolean privateKernels) {
        return manifest(version, "firmware-amd-graphics", firmware, privateKernels);
    }

    public static Manifest manifest(String version, String onlyPackage, String itsVersion, boolean privateKernels) {
        return new Manifest(
                Manifest.FORMAT,
                "1bit-os",
                version,
                "stock",
                "forky",
                Shared.DATE.toString(),
                "7.2",
                false,
                privateKernels,
                List.of(new Manifest.Pin("llama.cpp", "1")),
                List.of(new Manifest.DebianPackage(onlyPackage, itsVersion, "")));
    }

    public static String commandLine(String version) {
        return "roothash=%s quiet".formatted(Sha256.of(version.getBytes(UTF_8)));
    }

    public SignedRelease make(String version) throws IOException {
        return make(manifest(version, "80", false));
    }

    public SignedRelease make(Manifest manifest) throws IOException {
        var name = ReleaseName.of(manifest);
        var release = Files.createTempDirectory(Files.createDirectories(folder), "release");
        Files.writeString(release.resolve(name.file("root")), "the root of " + manifest);
        Files.writeString(release.resolve(name.file(ReleaseName.NOTES)), "Notes of " + name);
        Files.writeString(release.resolve(name.file(ReleaseName.MANIFEST)), Json.pretty(manifest));
        Files.write(release.resolve(name.file("efi")), uki(manifest.version()));
        var sums = Checksums.of(release).text().getBytes(UTF_8);
        Files.write(release.resolve(Checksums.NAME), sums);
        Files.write(release.resolve(Checksums.SIGNATURE), OpenPgp.sign(sums, keys.releaseKey()));
        return SignedRelease.read(release, keys);
    }

    private static byte[] uki(String version) throws IOException {
        var efi = Shared.PROJECT.lock().packages().stream()
                .filter(locked -> locked.name().equals("systemd-boot-efi"))
                .toList();
        var stub = Shared.PACKAGES
                .unpackAll(efi)
                .getFirst()
                .files()
                .require("/usr/lib/systemd/boot/efi/linuxx64.efi.stub")
                .bytes();
        return Uki.assemble(stub, "ID=test\n", commandLine(version), "7.2", new byte[1], new byte[1], stub);
    }
}
