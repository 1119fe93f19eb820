package onebit.os.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Places;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.pins.Lock;
import onebit.os.pins.LockedPackage;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;

/**
 * The models that Debian's llama.cpp knows, from its locked binary packages. Those hold the converter's source with
 * Debian's patches applied, and unlike the source package the lock has their hashes.
 */
public final class StockArchitectures {
    private static final String PACKAGE = "llama.cpp-tools";
    private static final String CONVERTER = "/usr/share/llama.cpp/llama.cpp-tools";
    private static final String CONSTANTS = "usr/lib/python3/dist-packages/gguf/constants.py";

    private StockArchitectures() {}

    public static String lockedVersion(Lock lock) {
        return locked(lock).version();
    }

    /** Uses a registry that has this version already, which needs no download, or else reads the packages. */
    public static Architectures find(Definition definition, Store store, Packages packages) throws IOException {
        var version = lockedVersion(packages.lock());
        var known = Stream.of(Registry.fileOf(definition), Places.home().resolve(Registry.FILE))
                .flatMap(file -> Registry.read(file).partFrom(EngineKind.STOCK, version).stream())
                .findFirst();
        if (known.isPresent()) {
            return known.orElseThrow();
        }
        var made = store.blob(
                CacheKey.of(
                        "registry",
                        StockArchitectures.class,
                        locked(packages.lock()).sha256()),
                out -> out.write(Registry.EMPTY
                        .with(EngineKind.STOCK, generate(packages))
                        .text()
                        .getBytes(UTF_8)));
        return Registry.parse(new String(made.bytes(), UTF_8))
                .part(EngineKind.STOCK)
                .orElseThrow();
    }

    public static Architectures generate(Packages packages) throws IOException {
        var locked = locked(packages.lock());
        Progress.step("Making the registry for llama.cpp " + locked.version());
        var tools = packages.toolbox(Tools.REGISTRY);
        var asked =
                tools.sandbox().attempt(List.of("python3", "-c", Io.resource(StockArchitectures.class, "loadable.py")));
        if (asked.status() != 0) {
            throw Architectures.unreadable(
                    locked.version(), "the functions that list its models:" + Text.tail(asked.output(), 3));
        }
        return Architectures.of(
                locked.version(),
                Converter.models(
                        Files.readString(tools.root().resolve(CONSTANTS)),
                        packages.unpack(locked).await().files(),
                        CONVERTER),
                asked.output().lines());
    }

    private static LockedPackage locked(Lock lock) {
        return lock.set(EngineKind.STOCK.toString()).stream()
                .filter(locked -> locked.name().equals(PACKAGE))
                .findFirst()
                .orElseThrow(() -> new BadInput("the lock lacks " + PACKAGE, "run `1bit-os lock`"));
    }
}
