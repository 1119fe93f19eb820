package onebit.os.engine;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Text;
import onebit.os.channel.Manifest;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.pins.BuildRecord;
import onebit.os.pins.Lock;
import onebit.os.pins.PinName;
import onebit.os.pins.Pins;
import onebit.os.pins.Sources;
import onebit.os.profile.EngineProfile;
import onebit.os.store.Store;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;
import org.apache.commons.io.function.IOSupplier;

/** {@code 1bit serve} on HRX. */
record HrxEngine() implements Engine {
    static final String HOME = "/opt/1bit/engine";
    static final String LIBRARIES = HOME + EngineTree.BIN;

    private static final int MAX_FAULTS_SHOWN = 30;

    @Override
    public List<String> packages() {
        return List.of("libgomp1", "libpcre2-8-0", "libssl3t64", "libstdc++6", "libzstd1", "zlib1g");
    }

    @Override
    public List<Tools> buildTools() {
        return List.of(Tools.ENGINE);
    }

    @Override
    public List<PinName> pins(Definition definition) {
        return Stream.of(PinName.values())
                .filter(name -> name != PinName.GPU_KERNELS || definition.hrx().pinnedKernels())
                .toList();
    }

    @Override
    public boolean takesPrivateKernels(Definition definition) {
        return definition.hrx().privateKernels().isPresent();
    }

    @Override
    public boolean needsHostCpu() {
        return true;
    }

    @Override
    public EngineProfile profile() {
        return HrxProfile.withCache("jit");
    }

    @Override
    public Optional<String> llamaCppVersion(Lock lock, Pins pins) {
        return pins.get(PinName.LLAMA_CPP).commit();
    }

    @Override
    public Optional<Architectures> architecturesFromLock(BuildContext context) {
        return Optional.empty();
    }

    @Override
    public Optional<Architectures> architecturesFromPins(Pins pins, Registry registry, Sources sources)
            throws IOException {
        return Optional.of(HrxArchitectures.at(pins.commit(PinName.LLAMA_CPP), registry, sources));
    }

    @Override
    public List<BadInput> obstacles(Definition definition, Lock lock, Sources sources) throws IOException {
        var found = new ArrayList<>(HrxObstacles.in(definition, sources));
        if (definition.hrx().release().isEmpty()) {
            found.addAll(BuildToolVersions.tooOld(lock, sources));
        }
        return found;
    }

    @Override
    public boolean lacksBuildRecord(Definition definition, Pins pins) {
        return HrxBuild.expectsToolchain(definition)
                && !BuildRecord.read(definition).isFor(pins.publicCommits());
    }

    @Override
    public Optional<BuildRecord> recordBuild(BuildContext context) throws IOException {
        return new HrxBuild(context.definition(), context.store(), context.packages(), context.offline()).record();
    }

    @Override
    public PreparedEngine prepare(BuildContext context, SourceOverrides overrides) throws IOException {
        return new HrxBuild(context.definition(), context.store(), context.packages(), context.offline())
                .prepare(overrides);
    }

    @Override
    public void audit(PreparedEngine prepared, Tree root, Tree installed, IOSupplier<Tree> notFromDebian, Store store)
            throws IOException {
        var faults = new ArrayList<String>();
        root.below(HOME).forEach((path, node) -> {
            if (node instanceof Node.Symlink link && !root.below(HOME).containsKey(root.resolve(path))) {
                faults.add(
                        "%s is a symlink to %s, which is not among the engine's files".formatted(path, link.target()));
            }
        });
        faults.addAll(LinkCheck.faultsIn(root, List.of(installed, prepared.files()), store));
        faults.addAll(prepared.origin().leaks().faultsIn(notFromDebian.get(), store));
        if (!faults.isEmpty()) {
            throw new Failed(
                    "the image has %s:%s"
                            .formatted(
                                    Text.count(faults.size(), "fault"),
                                    Text.quote(faults.stream()
                                            .limit(MAX_FAULTS_SHOWN)
                                            .toList())),
                    "add a missing library's package to `packages`; correct the rest in the engine or the overlay that it comes from");
        }
    }

    @Override
    public List<String> licenceFiles(Manifest.Pin pin, Tree root) {
        // The engine's own are at the top of its tree, and those of the other pins below licenses/.
        return pin.name().startsWith("engine")
                ? root.below(HOME).keySet().stream()
                        .filter(path -> TreePath.parent(path).equals(HOME))
                        .toList()
                : List.copyOf(root.below(HOME + "/licenses/" + pin.name()).keySet());
    }
}
