package onebit.os.engine;

import java.io.IOException;
import onebit.os.definition.EngineKind;
import onebit.os.pins.PinName;
import onebit.os.pins.Sources;
import onebit.os.tree.Globs;

/** The models that the engine's llama.cpp fork knows. */
public final class HrxArchitectures {
    private static final Globs READ = Globs.of(
            "/convert_hf_to_gguf.py", "/conversion/*.py", "/gguf-py/gguf/constants.py", "/src/llama-{arch,model}.cpp");

    private HrxArchitectures() {}

    /** Uses the registry if it has this commit already, which needs no access to the fork. */
    public static Architectures at(String commit, Registry registry, Sources sources) throws IOException {
        var known = registry.partFrom(EngineKind.HRX, commit);
        return known.isPresent()
                ? known.orElseThrow()
                : Architectures.inSource(commit, sources.of(PinName.LLAMA_CPP).files(commit, READ::matches));
    }
}
