package onebit.os.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Download;
import onebit.os.base.Io;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.testing.Shared;
import onebit.os.testing.TestStack;
import onebit.os.tree.PackedTree;

/** `lock engine` on the stand-in engine with ggml's real source inside it, after one commit and from cold. */
final class EngineBumps {
    private static final String TARBALL = "pool/main/g/ggml/ggml_0.27.0.orig.tar.gz";
    private static final Sha256 SHA256 = new Sha256("8721e92b96ac5c9526eb928d7e503cadc343ecd020d92146052026a4c49d2a6a");
    private static final String TOUCHED = "real-ggml/src/gguf.cpp";

    private final Ours ours;
    private final TestStack stack;

    EngineBumps(Ours ours, Path work) throws IOException {
        this.ours = ours;
        stack = new TestStack(work);
        stack.engineKeys("");
        var tarball = Shared.STORE.download(SHA256);
        new Download(
                        TARBALL,
                        Download.UNKNOWN_SIZE,
                        SHA256,
                        List.of(Shared.MIRROR.primary().orElseThrow().resolve(TARBALL)))
                .saveTo(tarball, Progress.Meter.NONE);
        var folder = Files.createDirectory(stack.fork.folder.resolve("real-ggml"));
        Result.time(
                new ProcessBuilder("tar", "--strip-components=1", "-C", folder.toString(), "-xzf", tarball.toString()));
        var cmake = Files.readString(stack.fork.folder.resolve("CMakeLists.txt"))
                .replace("project(llama C)", "project(llama C CXX)");
        stack.fork.write("CMakeLists.txt", cmake + """
        set(GGML_OPENMP OFF)
        add_subdirectory(real-ggml)
        add_dependencies(llama-server ggml)
        """).commit("Add ggml");
    }

    List<Result> measure(int runs) throws IOException {
        compile();
        Result.Side warm = run -> {
            stack.fork
                    .write(
                            TOUCHED,
                            Files.readString(stack.fork.folder.resolve(TOUCHED)) + "int run_%d;\n".formatted(run))
                    .commit("Change one file");
            return compile();
        };
        Result.Side cold = _ -> {
            var before = engines();
            Io.deleteTree(ours.cache.resolve("engines"));
            Io.deleteTree(ours.cache.resolve("compiler-caches"));
            double seconds = compile();
            if (!before.containsAll(engines())) {
                throw new IOException("the cold build gave other bytes than the warm one");
            }
            return seconds;
        };
        return List.of(Result.interleaved("engine-bump", runs, warm, cold));
    }

    private double compile() throws IOException {
        stack.pinHeads();
        ours.time("lock", "pins", "-f", stack.project.folder);
        return ours.time("lock", "engine", "-f", stack.project.folder);
    }

    private List<Sha256> engines() throws IOException {
        var hashes = new ArrayList<Sha256>();
        for (var entry : Io.list(ours.cache.resolve("engines"))) {
            hashes.add(PackedTree.read(entry).hash());
        }
        return hashes;
    }
}
