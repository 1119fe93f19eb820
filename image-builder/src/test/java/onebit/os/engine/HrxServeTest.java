package onebit.os.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Sha256;
import onebit.os.channel.Manifest;
import onebit.os.debian.Tools;
import onebit.os.gguf.GgufWriter;
import onebit.os.sandbox.Sandbox;
import onebit.os.testing.Shared;
import onebit.os.testing.TestStack;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Starts the stand-in engine through an image's engine.sh, in a sandbox whose files describe a box with a GPU. */
@Tag("slow")
class HrxServeTest {
    private static final long MIB = 1 << 20;
    private static final long GIB = 1 << 30;

    @TempDir
    static Path work;

    @TempDir
    Path box;

    private static TestStack stack;
    private static PreparedEngine built;

    private PreparedEngine engine = built;

    /** With no private kernels, and with a llama.cpp that is newer than the engine. */
    @BeforeAll
    static void build() throws IOException {
        stack = new TestStack(work);
        stack.engineKeys("");
        built = prepare(SourceOverrides.parse(List.of("llama.cpp=" + stack.swapAnArchitecture())));
    }

    private static PreparedEngine prepare(SourceOverrides overrides) throws IOException {
        return new HrxEngine()
                .prepare(new BuildContext(stack.definition(), Shared.STORE, Shared.PACKAGES, false), overrides);
    }

    private Sandbox.Result serve(String device, String... options) throws IOException {
        return serve(device, "llama", MIB, 120 * GIB, options);
    }

    private Sandbox.Result serve(String device, String architecture, long size, long gtt, String... options)
            throws IOException {
        var model = Files.write(
                box.resolve("model.gguf"),
                new GgufWriter().put("general.architecture", architecture).toBytes());
        try (var file = new RandomAccessFile(model.toFile(), "rw")) {
            file.setLength(size);
        }
        Shared.write(box.resolve("gpu/mem_info_gtt_total"), gtt + "\n");
        Shared.write(box.resolve("gpu/mem_info_gtt_used"), "0\n");
        var memory = Shared.write(box.resolve("meminfo"), "MemAvailable: %d kB\n".formatted(gtt / 1024));
        var names = engine.profile().options();
        var script = "device=$0; . /engine.sh; engine %s /model.gguf \"$@\" %s m %s 127.0.0.1 %s 1 %s 64"
                .formatted(names.model(), names.alias(), names.host(), names.port(), names.context());
        var root = Files.createTempDirectory(box, "root");
        HostFolder.write(engine.rootFiles(), root);
        return Shared.PACKAGES
                .toolbox(Tools.ENGINE)
                .sandbox()
                .readOnly(root.resolve("opt"), "/opt")
                .readOnly(root.resolve("usr/lib/1bit-os/engine.sh"), "/engine.sh")
                .readOnly(model, "/model.gguf")
                .readOnly(box.resolve("gpu"), "/sys/class/drm/card0/device")
                .readOnly(memory, "/proc/meminfo")
                .readOnly(Shared.write(box.resolve("kfd"), ""), "/dev/kfd")
                .attempt(Stream.concat(Stream.of("sh", "-euc", script, device), Stream.of(options))
                        .toList());
    }

    @Test
    void aModelWithNodesOffTheGpuIsServedUnlessTheUserAsksForStrictPlacement() throws IOException {
        assertThat(serve("gpu").output())
                .contains(
                        "started with 1 GPUs open",
                        "-c 64",
                        "HSA_USE_SVM=0",
                        "GGML_HRX_JIT_CACHE_DIR=/var/cache/1bit-serve/");
        assertThat(serve("gpu", "--strict-device").output()).contains("is not placed on HRX");
    }

    @Test
    void theCpuRouteLeavesTheGpuAlone() throws IOException {
        assertThat(serve("cpu").output()).contains("started with 0 GPUs open", "LLAMA_ARG_DEVICE=none");
    }

    @Test
    void theEngineKnowsTheArchitecturesOfThePinnedLlamaCpp() throws IOException {
        assertThat(serve("cpu", "heron-moe", MIB, 120 * GIB).output()).contains("started");
        assertThat(serve("cpu", "otter", MIB, 120 * GIB).output()).contains("lacks the architecture");
    }

    @Test
    void llamaServersOptionsReachItAndStayText() throws IOException {
        var text = "{\"a\": \"$(id) 'b' *\"}";
        assertThat(serve("gpu", "--cache-ram", "9", "--parallel", "2", "--chat_template_kwargs", text, "-ctk", "q8_0")
                        .output())
                .contains(
                        "-np 2",
                        "\nLLAMA_ARG_CACHE_RAM=9",
                        "\nLLAMA_ARG_CHAT_TEMPLATE_KWARGS=" + text,
                        "\nLLAMA_ARG_CACHE_TYPE_K=q8_0");
        assertThat(serve("gpu", "--no-such").output()).contains("unknown option --no-such");
    }

    @Test
    void theLemonadeArchiveRunsWithTheRuntimeOfThePinnedToolchain() throws IOException {
        var tree = Files.createDirectories(box.resolve("lemonade/1bit"));
        HostFolder.write(built.files().moved(HrxEngine.HOME, TreePath.ROOT), tree);
        Shared.PACKAGES.toolbox(Tools.ENGINE).sandbox().writable(box, "/work").run("sh", "-ec", """
                cd /work/lemonade/1bit
                rm -r licenses hrx/llama/bin/libhsa* hrx/llama/bin/librocm*
                echo closed | tee LICENSE-BINARY >NOTICE-BINARY
                mkdir -p ds4/hip npu/kernels/a/layer1_a ../bin/resources
                echo 'int hip;' | gcc -x c - -shared -o /tmp/libamdhip64.so
                echo 'int main(void) {}' | gcc -x c - -o ds4/hip/ds4-server -Wl,--no-as-needed -L/tmp -lamdhip64
                echo 'int npu;' | gcc -x c - -m32 -c -o npu/kernels/a/layer1_a/layer1.elf
                cp 1bit ../bin/lemond; echo '#!/bin/sh' >../lemond-onebit""");
        var archive = "lemonade-onebit-v1-linux-x86_64.tar.zst";
        Shared.judge(
                box,
                "tar -C lemonade --transform 's,^,lemonade-onebit-v1/,S' -c bin 1bit lemond-onebit | zstd -o "
                        + archive);
        var file = box.resolve(archive);
        stack.engineKeys("tarball = \"%s\"\nsha256 = \"%s\"".formatted(file, Sha256.of(file)));

        stack.cli.run("build").failed(2, "engine.lock is missing", "1bit-os lock engine");
        assertThat(stack.cli.run("lock", "engine").succeeded().err()).doesNotContain("Compiling");
        engine = prepare(SourceOverrides.NONE);

        assertThat(serve("gpu").output()).contains("started with 1 GPUs open");
        HrxEngineTest.audit(engine, Tree.EMPTY);
        assertThat(engine.pins())
                .containsExactly(
                        new Manifest.Pin("engine-tarball", Sha256.of(file).hex()),
                        built.pins().getLast());
        assertThat(engine.files().files())
                .containsAllEntriesOf(HostFolder.read(tree)
                        .filter(path -> !path.startsWith("/ds4"))
                        .moved(TreePath.ROOT, HrxEngine.HOME)
                        .files())
                .containsKey(HrxEngine.HOME + "/licenses/toolchain/hsa-runtime64/LICENSE.md");
    }

    @ParameterizedTest
    @CsvSource({"120, 104", "56, 42", "12, 9"})
    void theEngineAdmitsWhatTheProfileSaysItDoes(long gttGib, long usableGib) throws IOException {
        assertThat(engine.profile().memory().reserve().of(gttGib * GIB)).isEqualTo((gttGib - usableGib) * GIB);
        long largest = usableGib * GIB - engine.profile().memory().workingMib() * MIB;
        assertThat(serve("gpu", "llama", largest, gttGib * GIB).output()).contains("started");
        assertThat(serve("gpu", "llama", largest + MIB, gttGib * GIB).status()).isEqualTo(3);
    }
}
