package onebit.os.engine;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.channel.Manifest;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.Lock;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.Sources;
import onebit.os.profile.EngineProfile;
import onebit.os.store.Store;
import onebit.os.tree.Tree;
import org.apache.commons.io.function.IOSupplier;

/** Debian's llama-server, on Vulkan or on the CPU. */
record StockEngine() implements Engine {
    private static final String DEVICE = "Vulkan0";
    private static final String CACHE = "XDG_CACHE_HOME";
    private static final List<String> COMMAND = List.of("/usr/bin/llama-server", "--no-webui", "--offline");

    private static final EngineProfile.Models MODELS = new EngineProfile.Models(
            43,
            4,
            false,
            true,
            0,
            new EngineProfile.Drafting(
                    EngineProfile.Drafting.OF_LLAMA_CPP,
                    true,
                    List.of("--spec-type", "draft-mtp"),
                    List.of("--spec-type", "draft-mtp", "--spec-draft-model"),
                    List.of()));

    @Override
    public List<String> packages() {
        return List.of("libggml0-backend-vulkan", "llama.cpp-tools", "llama.cpp-tools-extra", "mesa-vulkan-drivers");
    }

    @Override
    public List<Tools> buildTools() {
        return List.of();
    }

    @Override
    public List<PinName> pins(Definition definition) {
        return List.of();
    }

    @Override
    public boolean takesPrivateKernels(Definition definition) {
        return false;
    }

    @Override
    public boolean needsHostCpu() {
        return false;
    }

    @Override
    public EngineProfile profile() {
        return new EngineProfile(
                EngineProfile.FORMAT,
                "Vulkan",
                DEVICE,
                "/usr/bin",
                CACHE,
                new EngineProfile.Launch(
                        // Mesa keeps its compiled shaders there.
                        Map.of(CACHE, "/var/cache/1bit-serve"),
                        // Without --device, llama-server silently falls back to the CPU when Vulkan is broken.
                        Stream.concat(COMMAND.stream(), Stream.of("--device", DEVICE))
                                .toList()),
                // Loading the Vulkan driver, and LLVM with it, is slow and would find nothing.
                new EngineProfile.Launch(Map.of("GGML_DISABLE_VULKAN", "1", "VK_LOADER_DRIVERS_DISABLE", "*"), COMMAND),
                new EngineProfile.Options("-m", "--alias", "--host", "--port", "--ctx-size", Map.of()),
                List.of(
                        "/health",
                        "/props",
                        "/slots",
                        "/tokenize",
                        "/detokenize",
                        "/apply-template",
                        "/v1/models",
                        "/v1/chat/completions",
                        "/v1/completions",
                        "/v1/responses",
                        "/v1/embeddings",
                        "/v1/rerank",
                        "/v1/messages",
                        "/v1/messages/count_tokens"),
                new EngineProfile.Memory(true, 256, 0, EngineProfile.Reserve.NONE, 0),
                List.of(),
                MODELS);
    }

    @Override
    public Optional<String> llamaCppVersion(Lock lock, Pins pins) {
        return Optional.of(StockArchitectures.lockedVersion(lock));
    }

    @Override
    public Optional<Architectures> architecturesFromLock(BuildContext context) throws IOException {
        return Optional.of(StockArchitectures.find(context.definition(), context.store(), context.packages()));
    }

    @Override
    public Optional<Architectures> architecturesFromPins(Pins pins, Registry registry, Sources sources) {
        return Optional.empty();
    }

    @Override
    public List<BadInput> obstacles(Definition definition, Lock lock, Sources sources) {
        return List.of();
    }

    @Override
    public boolean lacksBuildRecord(Definition definition, Pins pins) {
        return false;
    }

    @Override
    public Optional<BuildRecord> recordBuild(BuildContext context) {
        return Optional.empty();
    }

    @Override
    public PreparedEngine prepare(BuildContext context, SourceOverrides overrides) throws IOException {
        if (overrides.any()) {
            throw new BadInput(
                    "--source replaces a pin of the hrx engine, and this is a stock build", "add --engine hrx");
        }
        if (context.definition().hrx().privateKernels().isPresent()) {
            Progress.step("The private kernels belong to the hrx engine; this stock image has none");
        }
        var architectures = StockArchitectures.find(context.definition(), context.store(), context.packages());
        return new PreparedEngine(
                EngineKind.STOCK,
                Tree.EMPTY,
                profile(),
                List.of(new Manifest.Pin("llama.cpp", architectures.source())),
                architectures,
                new PreparedEngine.Origin(false, false, LeakScan.NONE));
    }

    @Override
    public void audit(PreparedEngine prepared, Tree root, Tree installed, IOSupplier<Tree> notFromDebian, Store store) {
        // All its files are Debian's, and apt has resolved their libraries.
    }

    @Override
    public List<String> licenceFiles(Manifest.Pin pin, Tree root) {
        // The SBOM already lists the licences under this engine's Debian packages.
        return List.of();
    }
}
