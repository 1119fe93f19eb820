package onebit.os.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.Cause;
import onebit.os.base.Failed;
import onebit.os.base.Failure;
import onebit.os.base.HostTrust;
import onebit.os.base.Io;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.base.Proxies;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.base.TextFile;
import onebit.os.base.ToolErrors;
import onebit.os.base.Workers;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.pins.LockedPackage;
import onebit.os.sandbox.Sandbox;
import onebit.os.sandbox.UserNamespaces;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Globs;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.io.function.IOSupplier;

/** Runs native/engine/build.sh in the locked build root. Every path in there is the same on every host. */
record BuildScript(Store store, Packages packages, boolean offline) {
    /** The version of the sandbox setup, for cache keys. Raise it when a change here changes the script's output. */
    static final int VERSION = 1;

    static final String TOOLCHAIN = "/opt/rocm-therock";
    static final String PRIVATE_KERNELS = "/src/private-gpu-kernels";

    private static final String SOURCE = "/src/engine";
    private static final Globs DOWNLOAD = Globs.of("**/_deps/*-src");

    private static final Pattern COMPILER = Pattern.compile(
            "(binutils|ccache|clang|cpp|g\\+\\+|gcc|llvm|lib(binutils|c6|clang|gmp|isl|llvm|mpc|mpfr|stdc)).*");
    /** Matches the login in a URL, to mask it in the log, since a tool may print the proxy's URL. */
    private static final Pattern LOGIN = Pattern.compile("://[^/@\\s]+@");

    /** {@code downloads} has the hash of each source tree that CMake fetched. */
    record Output(Tree files, SortedMap<String, Sha256> downloads) {}

    static Path script() {
        return Places.home().resolve("native/engine/build.sh");
    }

    /** The folder of the ROCm SDK that the engine's own script fetches, given that script and its config. */
    Path fetchToolchain(Tree script) throws IOException {
        // A venv is tied to its Python version, so only that is in the key. Other changes to the build root should not
        // download gigabytes again.
        var python = packages.lock().set(Tools.ENGINE.setName()).stream()
                .map(LockedPackage::name)
                .filter(name -> name.matches("python3\\.\\d+"))
                .toList();
        var key = CacheKey.versioned("toolchains", VERSION, script, Content.of(script()), python);
        return store.folder(
                        key,
                        opt -> run(
                                "toolchain",
                                "Fetching the ROCm toolchain",
                                sandbox(script).writable(opt, "/opt"),
                                false))
                .resolve(TreePath.name(TOOLCHAIN));
    }

    Output compile(Tree source, Optional<Tree> privateKernels, Path toolchain, Path compilerCache) throws IOException {
        var build = store.scratchFolder();
        var out = store.scratchFolder();
        // Built where it will be installed, so that the library paths that CMake embeds are true on the box.
        var sandbox = sandbox(source)
                .readOnly(toolchain, TOOLCHAIN)
                .writable(build, HrxEngine.HOME)
                .writable(compilerCache, "/ccache")
                .writable(out, "/out");
        if (privateKernels.isPresent()) {
            sandbox = sandbox.readOnly(written(privateKernels.orElseThrow()), PRIVATE_KERNELS)
                    .env("PRIVATE_KERNELS", PRIVATE_KERNELS);
        }
        run("compile", "Compiling the engine", sandbox, privateKernels.isPresent());
        var downloads = new TreeMap<String, Sha256>();
        try (var paths = Files.find(
                build, Integer.MAX_VALUE, (path, about) -> about.isDirectory() && DOWNLOAD.matches(path.toString()))) {
            for (var folder : paths.toList()) {
                downloads.put(
                        build.relativize(folder).toString(),
                        stableFiles(folder, _ -> true).hash());
            }
        }
        return new Output(HostFolder.read(out), downloads);
    }

    /** Reads a folder without .git and __pycache__, which differ between two fetches of the same source. */
    static Tree stableFiles(Path folder, Predicate<String> wanted) throws IOException {
        return HostFolder.read(
                folder,
                Content::of,
                path -> path.endsWith("/__pycache__") || path.endsWith("/.git") || !wanted.test(path));
    }

    /** The packages that affect how preprocessed source is compiled. Most weeks, a bump moves none of them. */
    List<Sha256> compilers() {
        return Packages.hashes(packages.lock().set(Tools.ENGINE.setName()).stream()
                .filter(one -> COMPILER.matcher(one.name()).matches())
                .toList());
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
                .readOnly(written(etc()), "/etc")
                .readOnly(script(), "/build.sh")
                .writable(written(source), SOURCE)
                // The sandbox's own root is in memory, and pip unpacks gigabytes there.
                .writable(store.scratchFolder(), "/tmp")
                .writable(store.scratchFolder(), "/root")
                .env("SOURCE_DATE_EPOCH", Long.toString(packages.lock().date().getEpochSecond()))
                .env("JOBS", Integer.toString(Workers.CORES));
        return offline ? sandbox : sandbox.hostNetwork();
    }

    /** The build root's /etc, with what its maintainer scripts would have made and what the host knows of its network. */
    private Tree etc() throws IOException {
        var root = packages.toolbox(Tools.ENGINE).root();
        var etc = HostFolder.read(root.resolve("etc")).edit();
        // A proxy is often known only to the hosts file, as localhost is.
        for (var name : List.of("hosts", "resolv.conf")) {
            if (Files.exists(Path.of("/etc", name))) {
                etc.file("/" + name, Content.of(Files.readAllBytes(Path.of("/etc", name))));
            }
        }
        var authorities = new StringJoiner("\n");
        for (var file : Stream.concat(
                        Io.list(root.resolve("usr/share/ca-certificates/mozilla")).stream(),
                        HostTrust.bundles().stream())
                .toList()) {
            authorities.add(TextFile.read(file));
        }
        // Debian's pip cannot even make a venv without a file at this path, whatever its variables say.
        return etc.file("/ssl/certs/ca-certificates.crt", authorities.toString())
                .build();
    }

    private Path written(Tree tree) throws IOException {
        var folder = store.scratchFolder();
        HostFolder.write(tree, folder);
        return folder;
    }

    private void run(String step, String what, Sandbox sandbox, boolean hasPrivateSource) throws IOException {
        // Only its owner can read a temporary file, which matters because the compiler may quote private source.
        var log = Files.createTempFile(Files.createDirectories(store.root().resolve("logs")), step + "-", ".log");
        Progress.step("%s; its log is %s".formatted(what, log));
        var proxies = Proxies.OF_USER.variables();
        // Pass the proxies through the environment, since any user can read a command line.
        var process = sandbox.start(
                List.of("sh", "/build.sh", step),
                builder -> builder.redirectErrorStream(true).environment().putAll(proxies));
        process.getOutputStream().close();
        try (var lines = process.inputReader(UTF_8);
                var out = Files.newBufferedWriter(log)) {
            for (String line; (line = lines.readLine()) != null; out.flush()) {
                out.write(LOGIN.matcher(line).replaceAll("://***@") + "\n");
            }
        } catch (IOException e) {
            Sandbox.kill(process);
            throw e;
        }
        IOSupplier<String> output = () -> Files.readString(log);
        if (Sandbox.exitStatus(process, output) != 0) {
            var fix = (offline ? "if it needs a download, leave --offline out; " : "") + "see the whole log, " + log;
            var failed = "the engine's %s step failed".formatted(step);
            // Output that is not going to a terminal may end up in a mail, a webhook or a CI log.
            throw hasPrivateSource && !Progress.onTerminal()
                    ? withoutSource(failed, output.get().lines().toList(), fix)
                    : new Failed(failed + ":" + Text.tail(output.get(), 25), fix);
        }
        Files.delete(log);
    }

    private static Failure withoutSource(String failed, List<String> log, String fix) {
        var found = ToolErrors.in(log);
        var place = found.flatMap(one -> ToolErrors.AT_SOURCE_LINE
                        .matcher(log.get(one.line()))
                        .results()
                        .findFirst())
                .map(match -> " at " + match.group(1))
                .orElse("");
        return new Failed(failed + place + "; its output is not shown, since it may quote the private kernels", fix)
                .causedBy(found.map(ToolErrors.Found::cause).orElse(Cause.UNKNOWN));
    }
}
