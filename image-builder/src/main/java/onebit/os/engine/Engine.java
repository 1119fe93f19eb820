package onebit.os.engine;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Malformed;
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

/** All that differs between the engines. No method has a default, so that a new engine must answer each question. */
public sealed interface Engine permits StockEngine, HrxEngine {
    static Engine of(EngineKind kind) {
        return switch (kind) {
            case STOCK -> new StockEngine();
            case HRX -> new HrxEngine();
        };
    }

    /** Finds an engine by its name in a manifest. A newer 1bit-os may have written a name that is unknown here. */
    static Optional<Engine> named(String name) {
        return Arrays.stream(EngineKind.values())
                .filter(kind -> kind.toString().equals(name))
                .map(Engine::of)
                .findFirst();
    }

    /** The Debian packages that it needs in the image, beside the base set. */
    List<String> packages();

    /** The locked tools that it is built with. */
    List<Tools> buildTools();

    /** The source pins that an image of this definition depends on. */
    List<PinName> pins(Definition definition);

    /** Whether the definition has private GPU kernels compiled into it. */
    boolean takesPrivateKernels(Definition definition);

    /** Whether it runs only on the kind of CPU that it was compiled on, which an emulated VM does not have. */
    boolean needsHostCpu();

    /** The profile common to all builds of it. An image has its own profile, which {@link #profileOf} reads. */
    EngineProfile profile();

    /** The version or commit of llama.cpp that its part of the registry must be from. Empty while a pin has none. */
    Optional<String> llamaCppVersion(Lock lock, Pins pins);

    /** Its part of the registry, if the Debian lock decides that. */
    Optional<Architectures> architecturesFromLock(BuildContext context) throws IOException;

    /** Its part of the registry, if the source pins decide that. */
    Optional<Architectures> architecturesFromPins(Pins pins, Registry registry, Sources sources) throws IOException;

    /** What would stop a build at the pinned commits, as far as their source shows. */
    List<BadInput> obstacles(Definition definition, Lock lock, Sources sources) throws IOException;

    /** Whether a build would refuse to start until {@link #recordBuild} has run for these pins. */
    boolean lacksBuildRecord(Definition definition, Pins pins);

    /** Builds it to learn the hashes of what its build downloads. Empty if there is nothing to record. */
    Optional<BuildRecord> recordBuild(BuildContext context) throws IOException;

    /** Compiles, unpacks or finds it. It writes nothing in the project. */
    PreparedEngine prepare(BuildContext context, SourceOverrides overrides) throws IOException;

    /** Throws if the finished root could not run the engine, or leaks private source, build paths or credentials. */
    void audit(PreparedEngine prepared, Tree root, Tree installed, IOSupplier<Tree> notFromDebian, Store store)
            throws IOException;

    /** The files in a root that may state the licence of one of its pins. */
    List<String> licenceFiles(Manifest.Pin pin, Tree root);

    /**
     * Reads the profile of an image.
     *
     * @param engine its name in the image's manifest
     * @param json the text at {@link EngineProfile#PATH}. It is empty for the first version's images, which have no such file
     */
    static EngineProfile profileOf(String engine, String json) throws Malformed {
        if (json.isBlank()) {
            return named(engine)
                    .orElseThrow(() -> new Malformed("it does not describe its engine, " + engine))
                    .profile();
        }
        return EngineProfile.parse(json);
    }
}
