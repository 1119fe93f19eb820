package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.disk.Layout;
import onebit.os.image.DiskImage;
import onebit.os.model.EngineOptions;
import onebit.os.model.ModelSources;
import onebit.os.modelcache.ModelFiles;
import onebit.os.release.guard.Host;
import onebit.os.store.Store;
import onebit.os.vm.GuestModel;
import onebit.os.vm.VmSpec;
import picocli.CommandLine.Option;

/** The model that {@code try} and {@code run} serve. */
final class GuestModelOptions {
    @Option(
            names = "--model",
            paramLabel = "SOURCE",
            description = "Serve this instead of the probe. " + ModelCommand.SOURCE)
    Optional<String> source = Optional.empty();

    @Option(names = "--context", paramLabel = "TOKENS", description = ModelCommand.CONTEXT)
    Optional<Integer> context = Optional.empty();

    @Option(names = "--sha256", paramLabel = "HEX", description = ModelCommand.SHA256)
    Optional<String> sha256 = Optional.empty();

    /** Reads only the model's header, so that a wrong one is refused before any slow work. */
    Optional<GuestModel> find(boolean offline) throws IOException {
        if (source.isEmpty()) {
            if (context.isPresent() || sha256.isPresent()) {
                throw new BadInput("--context and --sha256 are about a model", "add --model SOURCE");
            }
            return Optional.empty();
        }
        if (offline && !ModelSources.isLocal(source.orElseThrow())) {
            throw new BadInput("--offline, and the model is on a server", "leave --offline out, or give a file");
        }
        var options = new EngineOptions(context, List.of());
        var model = ModelSources.find(source.orElseThrow(), Optional.empty(), ModelCommand.sha256(sha256));
        return Optional.of(new GuestModel(model, options));
    }

    /** Fetches the model once it is clear that the image can load it and this host can hold it. */
    static VmSpec attach(GuestModel guest, VmSpec spec, Store store) throws IOException {
        var model = guest.model();
        DiskImage.requireLoads(spec.image(), model);
        if (spec.memoryMib() * Layout.MIB > Host.THIS.memoryTotal()) {
            throw new BadInput(
                    "the VM for %s takes %s of memory, and this host has %s"
                            .formatted(
                                    model.name(),
                                    Text.size(spec.memoryMib() * Layout.MIB),
                                    Text.size(Host.THIS.memoryTotal())),
                    "give a smaller --context, or choose a smaller model");
        }
        var files = new ModelFiles(model, store);
        // The VM's disk needs room for a copy of the model.
        long needed = files.toDownload() + model.size();
        long free = Files.getFileStore(store.root()).getUsableSpace();
        if (needed > free) {
            throw new BadInput(
                    "%s needs %s in the cache %s, where %s are free"
                            .formatted(model.name(), Text.size(needed), store.root(), Text.size(free)),
                    "free some space, or set ONEBIT_OS_CACHE to a folder on another disk");
        }
        return guest.attachTo(spec, files.fetch());
    }
}
