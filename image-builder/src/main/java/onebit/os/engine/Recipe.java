package onebit.os.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.base.Workers;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.sandbox.Sandbox;
import onebit.os.sandbox.UserNamespaces;
import onebit.os.store.Key;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.io.function.IOSupplier;

/** Runs native/engine/build.sh in the locked build root. Every path in there is the same on every host. */
record Recipe(Store store, Packages packages, boolean offline) {
    static final String TOOLCHAIN = "/opt/rocm-therock";
    static final String PRIVATE_KERNELS = "/src/private-gpu-kernels";

    private static final String SOURCE = "/src/engine";
    private static final Globs DOWNLOAD = Globs.of("**/_deps/*-src");

    /** {@code downloads} has the hash of each source tree that CMake fetched. */
    record Output(Tree files, SortedMap<String, Sha256> downloads) {}

    static Path script() {
        return Places.home().resolve("native/engine/build.sh");
    }

    static Tree toolchainScript(Tree engine) {
        var script = engine.filter(Globs.of("/scripts/fetch-rocm-sdk.sh", "/config/hrx-toolchain.config")::matches);
        if (script.files().size() < 2) {
            throw new BadInput(
                    "this engine has no scripts/fetch-rocm-sdk.sh with its config/hrx-toolchain.config",
                    "set `toolchain` under [engine] to the folder of a ROCm SDK");
        }
        return script;
    }

    /** The folder of the ROCm SDK that the engine's own script fetches. */
    Path fetchToolchain(Tree engine) throws IOException {
        var script = toolchainScript(engine);
        var key = Key.of("toolchains", Store.class, script, Content.of(script()), buildRoot());
        return store.folder(
                        key,
                        opt -> run(
                                "toolchain",
                                "Fetching the ROCm toolchain",
                                sandbox(script).writable(opt, "/opt")))
                .resolve(TreePath.name(TOOLCHAIN));
    }

    Output compile(Tree source, Optional<Tree> privateKernels, Path toolchain) throws IOException {
        var build = store.scratchFolder();
        var out = store.scratchFolder();
        // Built where it will be installed, so that the library paths that CMake embeds are true on the box.
        var sandbox = sandbox(source)
                .readOnly(toolchain, TOOLCHAIN)
                .writable(build, HrxEngine.HOME)
                .writable(out, "/out");
        if (privateKernels.isPresent()) {
            sandbox = sandbox.readOnly(written(privateKernels.orElseThrow()), PRIVATE_KERNELS)
                    .env("PRIVATE_KERNELS", PRIVATE_KERNELS);
        }
        run("compile", "Compiling the engine", sandbox);
        var downloads = new TreeMap<String, Sha256>();
        try (var paths = Files.find(
                build, Integer.MAX_VALUE, (path, about) -> about.isDirectory() && DOWNLOAD.matches(path.toString()))) {
            for (var folder : paths.toList()) {
                downloads.put(
                        build.relativize(folder).toString(), stableFiles(folder).hash());
            }
        }
        return new Output(HostFolder.read(out), downloads);
    }

    /** Without what differs between two fetches of the same thing. */
    static Tree stableFiles(Path folder) throws IOException {
        return HostFolder.read(folder, Content::of, path -> path.endsWith("/__pycache__") || path.endsWith("/.git"));
    }

    List<Sha256> buildRoot() {
        return Packages.hashes(packages.lock().set(Tools.ENGINE.setName()));
    }

    boolean buildRootHas(String library) throws IOException {
        return Files.exists(
                packages.toolbox(Tools.ENGINE).root().resolve("usr/lib/x86_64-linux-gnu/" + library),
                LinkOption.NOFOLLOW_LINKS);
    }

    private Sandbox sandbox(Tree source) throws IOException {
        UserNamespaces.tryOne();
        var sandbox = packages.toolbox(Tools.ENGINE)
                .sandbox()
                .readOnly(script(), "/build.sh")
                .writable(written(source), SOURCE)
                .env("SOURCE_DATE_EPOCH", Long.toString(packages.lock().date().getEpochSecond()))
                .env("JOBS", Integer.toString(Workers.CORES));
        var resolver = Path.of("/etc/resolv.conf");
        if (offline) {
            return sandbox;
        }
        return Files.exists(resolver)
                ? sandbox.hostNetwork().readOnly(resolver, resolver.toString())
                : sandbox.hostNetwork();
    }

    private Path written(Tree tree) throws IOException {
        var folder = store.scratchFolder();
        HostFolder.write(tree, folder);
        return folder;
    }

    private void run(String step, String what, Sandbox sandbox) throws IOException {
        // A temporary file is its owner's alone, and a compiler quotes the private source.
        var log = Files.createTempFile(Files.createDirectories(store.root().resolve("logs")), step + "-", ".log");
        Progress.step("%s; its log is %s".formatted(what, log));
        var process = sandbox.start(
                List.of("sh", "/build.sh", step),
                builder -> builder.redirectErrorStream(true).redirectOutput(log.toFile()));
        process.getOutputStream().close();
        IOSupplier<String> output = () -> new String(Files.readAllBytes(log), UTF_8);
        if (Sandbox.exitStatus(process, output) != 0) {
            throw new Failed(
                    "the engine's %s step failed:%s".formatted(step, Text.tail(output.get(), 25)),
                    (offline ? "if it needs a download, leave --offline out; " : "") + "see the whole log, " + log);
        }
        Files.delete(log);
    }
}
