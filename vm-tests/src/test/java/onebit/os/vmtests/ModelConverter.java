package onebit.os.vmtests;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import onebit.os.base.Lazy;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.pins.LockedPackage;
import onebit.os.testing.Shared;
import onebit.os.tree.Globs;
import onebit.os.tree.HostFolder;

/**
 * llama.cpp's converter, from the project's lock. PyTorch and the other libraries that it imports have a lock of their
 * own, so that no user's lock depends on them. To renew it, delete vm-tests/converter.lock and run RealModelTest.
 */
final class ModelConverter {
    private static final List<String> LIBRARIES =
            List.of("python3-requests", "python3-sentencepiece", "python3-transformers");
    private static final Set<String> CONVERTER = Set.of("llama.cpp-tools", "python3-gguf");
    private static final Lazy<List<LockedPackage>> PACKAGES = new Lazy<>(ModelConverter::packages);
    private static final Lazy<Path> ROOT = new Lazy<>(ModelConverter::unpack);

    private ModelConverter() {}

    /** Stands for the converter in a cache key. */
    static String identity() throws IOException {
        return Packages.hashes(PACKAGES.get()).toString();
    }

    static void convert(Path model, Path output, String... options) throws IOException {
        var sandbox = Shared.PACKAGES
                .toolbox(Tools.RELEASE)
                .sandboxOf(ROOT.get())
                .readOnly(model, "/" + model.getFileName())
                .writable(output.getParent(), "/out")
                // No maintainer script has chosen among the alternatives.
                .env("LD_LIBRARY_PATH", "/usr/lib/x86_64-linux-gnu/blas:/usr/lib/x86_64-linux-gnu/lapack")
                .env("USER", "root");
        var command = List.of(
                "python3",
                "/usr/share/doc/llama.cpp-tools/scripts/convert_hf_to_gguf.py",
                "/" + model.getFileName(),
                "--outfile",
                "/out/" + output.getFileName());
        sandbox.run(Stream.concat(command.stream(), Stream.of(options)).toArray(String[]::new));
    }

    private static List<LockedPackage> packages() throws IOException {
        var project = Shared.PROJECT.lock();
        return Stream.concat(
                        OwnLock.packages("converter", LIBRARIES).stream(),
                        project.packages().stream().filter(locked -> CONVERTER.contains(locked.name())))
                .toList();
    }

    private static Path unpack() throws IOException {
        var wanted = PACKAGES.get();
        Shared.PACKAGES.fetch(wanted);
        var unused = Globs.of("/usr/{include,share/locale,share/man}/**");
        var root = Shared.STORE.scratchFolder();
        HostFolder.write(
                Packages.merged(Shared.PACKAGES.unpackAll(wanted)).filter(path -> !unused.matches(path)), root);
        return root;
    }
}
