package onebit.os.engine;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import onebit.os.base.Cause;
import onebit.os.base.Failure;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.bump.EngineLocker;
import onebit.os.channel.Manifest;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.definition.EngineKind;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.WorkingTree;
import onebit.os.testing.FileServer;
import onebit.os.testing.Shared;
import onebit.os.testing.TestStack;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import org.apache.commons.io.function.Uncheck;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class HrxEngineTest {
    private static final String BIN = HrxEngine.LIBRARIES;
    private static final String PRIVATE = "private-kernels = \"pinned\"";
    private static final String SECRET_LINE =
            "static int the_secret_of_the_fast_kernel(int tile) { return tile * 64; }";

    @TempDir
    Path work;

    private TestStack stack;

    @BeforeEach
    void start() throws IOException {
        stack = new TestStack(work);
        stack.engineKeys("");
    }

    private PreparedEngine prepare(String... overrides) throws IOException {
        if (overrides.length == 0) {
            var locker = new EngineLocker(stack.definition(), Shared.STORE, Shared.MIRROR);
            locker.lockPins();
            locker.lockBuilds();
        }
        return new HrxBuild(stack.definition(), Shared.STORE, Shared.PACKAGES, false)
                .prepare(SourceOverrides.parse(List.of(overrides)));
    }

    private void compile(String script) throws IOException {
        Shared.PACKAGES.toolbox(Tools.ENGINE).sandbox().writable(work, "/work").run("sh", "-ec", "cd /work\n" + script);
    }

    /** A venv as a user would make it at the build's path, kept in this folder. */
    private Path ownToolchain(String name) throws IOException {
        var folder = Files.createDirectory(work.resolve(name));
        Shared.PACKAGES
                .toolbox(Tools.ENGINE)
                .sandbox()
                .readOnly(stack.engine.folder, "/engine")
                .writable(folder, BuildScript.TOOLCHAIN)
                .run(
                        "sh",
                        "-ec",
                        "sh /engine/scripts/fetch-rocm-sdk.sh - $0; $0/bin/amdclang --version",
                        BuildScript.TOOLCHAIN);
        return folder;
    }

    /** In a root that has only Debian's C library beside the engine and these files. */
    static void audit(PreparedEngine engine, Tree overlay) throws IOException {
        var libc = Shared.PROJECT.lock().packages().stream()
                .filter(one -> one.name().equals("libc6"))
                .toList();
        var installed = Packages.merged(Shared.PACKAGES.unpackAll(libc));
        var own = engine.files().edit().overlay(overlay).build();
        new HrxEngine().audit(engine, installed.edit().overlay(own).build(), installed, () -> own, Shared.STORE);
    }

    /** Packs a release's layout, after a script has changed the engine's tree. */
    private Path release(String change) throws IOException {
        compile("""
                rm -rf opt; mkdir -p opt/1bit/engine/hrx/llama/bin; cd opt/1bit/engine
                echo 'int main(void) {}' | gcc -x c - -o 1bit
                cp 1bit hrx/llama/bin/llama-server
                echo 'int hsa;' | gcc -x c - -shared -o hrx/llama/bin/libhsa-runtime64.so.1
                echo open >LICENSE; echo closed >LICENSE-BINARY; echo closed >NOTICE-BINARY
                %s
                cd /work; tar --owner=1000 --mode=g+w -czf project/engine.tar.gz opt
                """.formatted(change));
        var file = stack.project.folder.resolve("engine.tar.gz");
        stack.engineKeys("tarball = \"engine.tar.gz\"\nsha256 = \"%s\"".formatted(Sha256.of(file)));
        return file;
    }

    @Test
    void aSourceBuildHasTheRuntimeAndLicencesAndIsCachedByItsPins() throws IOException {
        stack.engineKeys(PRIVATE);
        var engine = prepare();

        assertThat(engine.files().files().keySet())
                .contains(
                        BIN + "/libhsa-runtime64.so.1",
                        BIN + "/librocm_sysdeps_numa.so.1",
                        BIN + "/libomp.so",
                        BIN + "/libhrx.so.0",
                        BIN + "/libloomc.so.0",
                        HrxEngine.HOME + "/NOTICE",
                        HrxEngine.HOME + "/licenses/llama.cpp/LICENSE",
                        HrxEngine.HOME + "/licenses/toolchain/hsa-runtime64/LICENSE.md")
                .doesNotContain(BIN + "/librocblas.so.5");
        assertThat(engine.origin())
                .returns(true, PreparedEngine.Origin::privateKernels)
                .returns(false, PreparedEngine.Origin::overridden);
        assertThat(engine.pins()).contains(new Manifest.Pin("gpu-kernels", stack.kernels.head()));
        assertThat(Registry.read(Registry.fileOf(stack.definition())).partFrom(EngineKind.HRX, stack.fork.head()))
                .isPresent();
        assertThat(BuildRecord.read(stack.definition()).hashes()).containsOnlyKeys("toolchain");
        audit(engine, Tree.EMPTY);

        Io.deleteTree(stack.fork.folder);
        assertThat(stack.cli
                        .run("build", "--offline", "--source", "llama.cpp=" + "1".repeat(40))
                        .failed(1, "--offline")
                        .err())
                .doesNotContain("Compiling");
        assertThat(new HrxBuild(stack.definition(), Shared.STORE, Shared.PACKAGES, true)
                        .prepare(SourceOverrides.NONE)
                        .files())
                .isEqualTo(engine.files());
    }

    @Test
    void aTrialTakesAFolderOrAnUnmergedCommitAndGivesTheSameBytesForTheSameSource() throws IOException {
        var before = HostFolder.read(stack.project.folder);
        stack.fork.write(".gitignore", "ignored/\n").write("ignored/big", "x");
        stack.system.replace("hrx.c", "return 1", "return 2");
        var overridden = prepare("hrx-system=" + stack.system.folder, "llama.cpp=" + stack.fork.folder);
        var unmerged = prepare("hrx-system=" + stack.system.commitAside("pull-request"));

        assertThat(List.of(overridden, unmerged))
                .allMatch(engine ->
                        engine.origin().overridden() && !engine.origin().privateKernels());
        assertThat(overridden.files()).isEqualTo(unmerged.files());
        assertThat(HostFolder.read(stack.project.folder)).isEqualTo(before);
        assertThat(prepare().files()).isNotEqualTo(overridden.files());
        assertThat(WorkingTree.read(stack.fork.folder, _ -> false).nodes())
                .containsKey("/.gitignore")
                .doesNotContainKey("/ignored");
        assertThatThrownBy(() -> prepare("engine=nowhere"))
                .hasMessageContaining("neither a folder nor a full commit id");
        stack.cli.run("build", "--engine", "stock", "--source", "engine=.").failed(2, "add --engine hrx");
    }

    @Test
    void aBumpCompilesOnlyWhatChangedAndGivesTheBytesOfAColdBuild() throws IOException {
        // A toolchain that no other test has, so the compiler's caches are this test's own.
        ownToolchain("rocm");
        compile("cd rocm/lib/python3*/site-packages/_rocm_sdk_core; echo %s >id".formatted(UUID.randomUUID()));
        stack.engineKeys("toolchain = \"../rocm\"");
        stack.fork
                .write("embedded.txt", "first")
                .replace("server.c", "int main(", "const char embedded[] = {\n#embed \"embedded.txt\"\n};\nint main(")
                .replace("CMakeLists.txt", "server.c", "server.c included.c searching.c")
                .write("searching.c", "#if __has_include(\"later.h\")\n#include \"later.h\"\n#endif\nint searching;\n")
                .write("included.c", """
        __asm__(".section .rodata; .incbin \\"/src/engine/third_party/llama.cpp/embedded.txt\\"; .text");
        """)
                .commit("Embed a file in both ways");
        stack.pinHeads();
        var caches = Shared.STORE.root().resolve("compiler-caches");
        var others = Io.list(caches);
        prepare();
        var cache =
                Io.list(caches).stream().filter(one -> !others.contains(one)).toList();

        stack.fork.write("embedded.txt", "second").commit("Change what is embedded");
        stack.pinHeads();
        // Unmerged work has a cache of its own, which is empty.
        assertThat(prepare().files())
                .isEqualTo(prepare("llama.cpp=" + stack.fork.folder).files());

        assertThat(cache)
                .isNotEmpty()
                .allSatisfy(
                        one -> assertThat(Files.getPosixFilePermissions(one)).hasSize(3));
        assertThat(cache).anySatisfy(one -> assertThat(statistics(one)).containsPattern("direct_cache_hit\\s[1-9]"));

        // No file that the compiler read last time has changed.
        stack.fork
                .write("later.h", "const char later[] = \"from a new header\";\n")
                .commit("Add a header");
        stack.pinHeads();
        assertThat(prepare().files().files().values())
                .anyMatch(file ->
                        Uncheck.get(() -> new String(file.bytes(), ISO_8859_1)).contains("from a new header"));
        assertThat(cache)
                .anySatisfy(one -> assertThat(statistics(one)).containsPattern("preprocessed_cache_hit\\s[1-9]"));
    }

    private static String statistics(Path cache) throws IOException {
        return Shared.PACKAGES
                .toolbox(Tools.ENGINE)
                .sandbox()
                .writable(cache, "/cache")
                .run("ccache", "--dir", "/cache", "--print-stats");
    }

    @Test
    void aDownloadOrToolchainThatChangedUnderTheSamePinsIsRefused() throws IOException {
        try (var server = new FileServer(work)) {
            ownToolchain("rocm");
            compile("echo one >json.h; tar -cf json.tar json.h");
            stack.engine
                    .write(
                            "config/downloads.cmake",
                            "include(FetchContent)\nFetchContent_Declare(json URL %sjson.tar)\nFetchContent_MakeAvailable(json)\n"
                                    .formatted(server.address()))
                    .commit("Download");
            stack.pinHeads();
            stack.engineKeys("toolchain = \"../rocm\"");
            prepare();
            var recorded = BuildRecord.read(stack.definition()).hashes();

            // Asking for the kernels makes it compile again.
            stack.engineKeys("toolchain = \"../rocm\"\n" + PRIVATE);
            compile("echo two >json.h; tar -cf json.tar json.h");
            assertThatThrownBy(this::prepare)
                    .hasMessageContainingAll("_deps/json-src has SHA-256", "says " + recorded.get("_deps/json-src"));
            compile("cd rocm/lib/python3*/site-packages/_rocm_sdk_core; touch new");
            assertThatThrownBy(this::prepare)
                    .hasMessageContainingAll("toolchain has SHA-256", "says " + recorded.get("toolchain"));
        }
    }

    @Test
    void twoFetchesOfAToolchainHaveOneHashWhateverPythonTheyAreFor() throws IOException {
        var first = ownToolchain("first");
        var second = ownToolchain("second");
        compile("cd second/lib; mv python3* python3.99; mkdir python3.99/site-packages/pip");
        assertThat(Toolchain.in(second).files())
                .isEqualTo(Toolchain.in(first).files())
                .matches(files -> files.find("/_rocm_sdk_devel/amdclang").isPresent());
    }

    @Test
    void allThatWouldStopABuildIsNamedBeforeAnyDownload() throws IOException {
        stack.engineKeys(PRIVATE);
        stack.engine
                .replace("config/hrx-toolchain.config", "gfx1151", "gfx1201")
                .commit("Another GPU");
        stack.fork.write("addon-hook.cmake", "").commit("No hook");
        stack.system.git(git -> git.rm().addFilepattern("CMakeLists.txt").call());
        stack.system.commit("No CMake");
        stack.pinHeads();
        assertThat(stack.cli
                        .run("lock", "engine")
                        .failed(
                                2,
                                "a toolchain for gfx=gfx1201, and the board has gfx1151",
                                "hrx-system at %s has no CMakeLists.txt".formatted(stack.system.head()),
                                "has no GGML_HRX_HIP_ADDON_DIR hook")
                        .err())
                .doesNotContain("Fetching the ROCm");

        stack.engineKeys("toolchain = \"../rocm\"");
        assertThatThrownBy(this::prepare).hasMessageContaining("is not a folder");
        Shared.write(work.resolve("rocm/pyvenv.cfg"), "");
        assertThatThrownBy(this::prepare).hasMessageContaining("the toolchain has no ");
        Shared.write(work.resolve("rocm/bin/amdclang"), "#!/home/me/rocm/bin/python3\n");
        assertThatThrownBy(this::prepare).hasMessageContaining("runs only at the path where it was made");
    }

    @Test
    void aPackageAddedToTheBuildRootNeedsANewLock() throws IOException {
        stack.engineKeys("build-packages = [\"patch\"]");
        stack.cli.run("build").failed(2, "is stale: patch was added");
    }

    @Test
    void privateKernelsThatCannotBeHadFailTheBuild() throws IOException {
        stack.engineKeys("private-kernels = \"../nowhere\"");
        assertThatThrownBy(this::prepare).hasMessageContaining("1bit-os.toml:3: the private kernels' checkout");
        stack.engineKeys("private-kernels = \"../hrx-system\"");
        assertThatThrownBy(this::prepare).hasMessageContaining("lack addons/hip-hrx/addon.cmake");
        stack.engineKeys(PRIVATE + "\ntarball = \"a.tar.zst\"\nsha256 = \"%s\"".formatted("0".repeat(64)));
        assertThatThrownBy(this::prepare).hasMessageContaining("cannot be compiled into a finished tarball");
        stack.engineKeys(PRIVATE);
        Io.deleteTree(stack.kernels.folder);
        assertThatThrownBy(this::prepare).hasMessageContaining("cannot fetch gpu-kernels");
    }

    @Test
    void aForkThatWouldLeaveThePrivateKernelsOutIsRefused() throws IOException {
        stack.engineKeys("private-kernels = \"../gpu-kernels\"");
        stack.fork
                .write("addon-hook.cmake", "# GGML_HRX_HIP_ADDON_DIR comes later\n")
                .commit("No hook");
        stack.pinHeads();
        assertThat(stack.cli
                        .run("lock", "engine")
                        .failed(2, "has no GGML_HRX_HIP_ADDON_DIR hook")
                        .err())
                .doesNotContain("Compiling");

        stack.fork
                .write("addon-hook.cmake", "message(STATUS \"${GGML_HRX_HIP_ADDON_DIR}\")\n")
                .commit("A hook that does nothing");
        stack.pinHeads();
        assertThatThrownBy(this::prepare).hasMessageContaining("does not export ggml_hrx_hip_addon_register");

        stack.fork.write("server.c", "not C").commit("Broken");
        stack.pinHeads();
        assertThatThrownBy(this::prepare).hasMessageContainingAll("compile step failed", "server.c");
    }

    @Test
    void aCompileErrorInThePrivateKernelsIsNamedWithoutTheirSource() throws IOException {
        stack.engineKeys("private-kernels = \"../gpu-kernels\"");
        try (var files = Files.walk(stack.kernels.folder.resolve("addons"))) {
            for (var file : files.filter(one -> one.toString().matches(".*\\.(c|cpp|hip)"))
                    .toList()) {
                Files.writeString(file, "int trade_secret = undeclared_secret;\n");
            }
        }

        assertThatThrownBy(this::prepare)
                .hasMessageContaining("failed at /src/private-gpu-kernels/")
                .hasMessageNotContaining("_secret")
                .extracting(Failure::causeOf)
                .isEqualTo(Cause.COMPILE_ERROR);
    }

    @Test
    void privateSourceBuildPathsAndCredentialsAreFoundAndNotRepeated() throws IOException {
        stack.engineKeys("private-kernels = \"../gpu-kernels\"");
        var engine = prepare();
        var token = "ghp_" + "a1".repeat(18);
        var leaks = Tree.builder()
                .file("/copy", Content.of(stack.kernels.folder.resolve("addons/hip-hrx/addon.cmake")))
                .file("/embedded", "\0".repeat((8 << 20) - 20) + SECRET_LINE + "\0")
                .file("/paths", BuildScript.PRIVATE_KERNELS + "/a.hip " + stack.kernels.folder.toRealPath())
                .file("/token", "url = https://" + token + "@example.org")
                .file("/key", "-----BEGIN OPENSSH PRIVATE KEY-----\n" + "A".repeat(70))
                .file("/root/.netrc", "machine a")
                .file("/honest", "// This file stands for the engine's notices.\n-----BEGIN PRIVATE KEY-----\0")
                .build();
        assertThatThrownBy(() -> audit(engine, leaks))
                .hasMessageContainingAll(
                        "/copy is the private source file addons/hip-hrx/addon.cmake",
                        "/embedded holds private source text from addons/hip-hrx/kernels/fast.c",
                        "/paths holds the build path " + BuildScript.PRIVATE_KERNELS,
                        "/paths holds the build path " + stack.kernels.folder.toRealPath(),
                        "/token holds a credential",
                        "/key holds a credential",
                        "/root/.netrc is a file of credentials")
                .hasMessageNotContainingAny(token, "the_secret", "/honest");
    }

    @Test
    void aReleaseIsTakenByItsHashAndKeepsItsLicences() throws IOException {
        var file = release("");
        var sha256 = Sha256.of(file);
        try (var server = new FileServer(stack.project.folder)) {
            var wrong = "0".repeat(64);
            for (var address : List.of("engine.tar.gz", server.address() + "engine.tar.gz")) {
                stack.engineKeys("tarball = \"%s\"\nsha256 = \"%s\"".formatted(address, wrong));
                assertThatThrownBy(this::prepare).hasMessageContainingAll(wrong, sha256.hex());
            }
            stack.project.replace("1bit-os.toml", wrong, sha256.hex().toUpperCase(Locale.ROOT));
            var engine = prepare();
            assertThat(engine.pins()).containsExactly(new Manifest.Pin("engine-tarball", sha256.hex()));
            assertThat(engine.files().nodes().get(HrxEngine.HOME + "/LICENSE-BINARY"))
                    .isEqualTo(new Node.File(Meta.FILE, Content.of("closed\n")));
            audit(engine, Tree.EMPTY);
        }
        assertThatThrownBy(() -> prepare("engine=" + work))
                .hasMessageContaining("--source needs an engine that is built from source");
    }

    @Test
    void whatOnlyTheBuildHostHadIsNamed() throws IOException {
        release("""
                ln -s /etc/hostname font.ttf
                echo 'int f(void) { return 0; }' >/tmp/f.c
                gcc /tmp/f.c -shared -o /work/libonlyhere.so
                echo 'int f(void); int main(void) { return f(); }' >/tmp/main.c
                gcc /tmp/main.c -o 1bit -L/work -lonlyhere -Wl,-rpath,/work
                cd hrx/llama/bin
                versioned() { echo "$1 { f; };" >/tmp/map; gcc /tmp/f.c -shared -o libv.so -Wl,--version-script=/tmp/map; }
                versioned V_2; gcc /tmp/main.c -o llama-server -L. -lv; versioned V_1
                """);
        assertThatThrownBy(() -> audit(prepare(), Tree.EMPTY))
                .hasMessageContainingAll(
                        "3 faults",
                        "/font.ttf is a symlink to /etc/hostname",
                        "/1bit needs libonlyhere.so, which the image lacks",
                        "/llama-server needs the symbol version V_2, which " + BIN + "/libv.so lacks");
    }

    @Test
    void aReleaseForAnotherGpuOrWithoutItsLicenceIsRefused() throws IOException {
        var packed = Zstd.compress("__CLANG_OFFLOAD_BUNDLE__hipv4-amdgcn-amd-amdhsa--gfx1201\0".getBytes(UTF_8));
        Files.write(
                work.resolve("bundle"),
                Io.littleEndian(packed.length + 100)
                        .put("..CCOB".getBytes(UTF_8))
                        .putShort((short) 3)
                        .putShort((short) 1)
                        .put(new byte[24])
                        .put(packed)
                        .array());
        release("""
                rm LICENSE
                cp /work/bundle compressed.so
                echo 'hipv4-amdgcn-amd-amdhsa--gfx1100 and a mention of gfx1151' >kernels.so
                for gpu in gfx1100 gfx1151; do echo "amdhsa.target.amdgcn-amd-amdhsa--$gpu" >twin-$gpu.hsaco; done
                """);
        assertThatThrownBy(this::prepare)
                .hasMessageContainingAll(
                        "it lacks LICENSE",
                        "kernels.so has GPU code for gfx1100, and none for gfx1151",
                        "compressed.so has GPU code for gfx1201")
                .hasMessageNotContaining("twin");
    }
}
