package onebit.os.definition;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import onebit.os.base.Sha256;
import onebit.os.toml.Located;
import onebit.os.toml.TomlTable;

/**
 * Where the hrx engine comes from: the keys of [engine] beside its kind. Paths are relative to the definition.
 *
 * @param release a tarball to take in place of a build from the pins
 * @param toolchain a folder with the ROCm SDK, in place of the one that the engine's own script fetches
 * @param buildPackages Debian packages to add to the build root
 * @param privateKernels {@link #PINNED}, or the folder of a checkout
 */
public record HrxSettings(
        Optional<Release> release,
        Optional<Located> toolchain,
        Optional<Located> privateKernels,
        List<String> buildPackages) {
    public static final String PINNED = "pinned";

    private static final TomlTable.Form TARBALL = TomlTable.Form.of(
            "(https?://[\\w.~:/%+\\[\\]-]+|(?!.*://)[^\\p{Cntrl}\\\\]+)\\.tar(\\.(zst|xz|gz|bz2))?",
            "the path or the http or https address of a .tar.zst, .tar.xz or .tar.gz file, with no password or query");
    private static final TomlTable.Form SHA256 = TomlTable.Form.of("\\s*\\p{XDigit}{64}\\s*", "64 hex digits");

    private static final TomlTable.Form DEBIAN_NAME =
            TomlTable.Form.of("[a-z0-9][a-z0-9+.-]*[a-z0-9+]", "one Debian package name in lower case");

    /** {@code address} is a URL or a path. */
    public record Release(Located address, Sha256 sha256) {}

    static HrxSettings read(TomlTable engine) {
        var tarball = Located.optional(engine, "tarball", TARBALL);
        var sha256 = engine.string("sha256", SHA256)
                .map(hex -> new Sha256(hex.strip().toLowerCase(Locale.ROOT)));
        var kernels = Located.optional(engine, "private-kernels", DefinitionFile.PATH);
        if (tarball.isPresent() != sha256.isPresent()) {
            throw engine.bad(
                    tarball.isPresent() ? "tarball" : "sha256",
                    "a release needs both tarball and sha256",
                    "give both; the hash is in the release's SHA256SUMS");
        }
        if (tarball.isPresent() && kernels.isPresent()) {
            throw engine.bad(
                    "private-kernels",
                    "private kernels cannot be compiled into a finished tarball",
                    "take out either private-kernels, or tarball and sha256");
        }
        return new HrxSettings(
                tarball.map(address -> new Release(address, sha256.orElseThrow())),
                Located.optional(engine, "toolchain", DefinitionFile.PATH),
                kernels,
                engine.strings("build-packages", DEBIAN_NAME));
    }

    public boolean pinnedKernels() {
        return privateKernels
                .filter(where -> where.value().equalsIgnoreCase(PINNED))
                .isPresent();
    }
}
