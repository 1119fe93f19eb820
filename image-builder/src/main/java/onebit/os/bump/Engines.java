package onebit.os.bump;

import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.engine.Architectures;
import onebit.os.engine.Engine;
import onebit.os.engine.Registry;
import onebit.os.pins.PinName;
import org.apache.commons.io.function.IOFunction;

/** All engines together. A project's pins and registry serve each of them, since `build --engine` can choose any. */
final class Engines {
    private Engines() {}

    /** The pins that any engine uses, the engine's own first. */
    static List<PinName> pins(Definition definition) {
        return Stream.of(EngineKind.values())
                .flatMap(kind -> Engine.of(kind).pins(definition).stream())
                .distinct()
                .sorted()
                .toList();
    }

    /** Returns the registry with each engine's part replaced by the result of {@code part}, if there is one. */
    static Registry updated(Registry before, IOFunction<Engine, Optional<Architectures>> part) throws IOException {
        var registry = before;
        for (var kind : EngineKind.values()) {
            var made = part.apply(Engine.of(kind));
            if (made.isPresent()) {
                registry = registry.with(kind, made.orElseThrow());
            }
        }
        return registry;
    }
}
