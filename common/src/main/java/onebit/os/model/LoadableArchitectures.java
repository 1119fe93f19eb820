package onebit.os.model;

import onebit.os.base.BadInput;
import onebit.os.base.Json;
import tools.jackson.databind.JsonNode;

/** The architectures that an image's engine can load, from the registry at {@link #PATH}. */
public final class LoadableArchitectures {
    public static final String PATH = "/usr/share/1bit-os/architectures.json";

    private final JsonNode registry;

    public LoadableArchitectures(String json) {
        registry = Json.MAPPER.readTree(json);
    }

    public static String sourceKey(String engine) {
        return "llama.cpp (" + engine + ")";
    }

    public boolean has(String architecture) {
        return registry.required("gguf_architectures")
                .valueStream()
                .allMatch(loadable -> lists(loadable, architecture));
    }

    private static boolean lists(JsonNode loadable, String architecture) {
        return loadable.valueStream().map(JsonNode::asString).anyMatch(architecture::equals);
    }

    public void require(String model, String architecture) {
        registry.required("gguf_architectures").forEachEntry((engine, loadable) -> {
            if (!lists(loadable, architecture)) {
                var source =
                        registry.required("sources").required(sourceKey(engine)).asString();
                throw new BadInput(
                        "%s has the architecture %s, which this %s engine (llama.cpp %s) cannot load"
                                .formatted(model, architecture, engine, source),
                        "choose another model, or update to a release that has it");
            }
        });
    }
}
