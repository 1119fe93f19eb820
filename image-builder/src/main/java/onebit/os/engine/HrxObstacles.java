package onebit.os.engine;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.BadInput;
import onebit.os.definition.Definition;
import onebit.os.pins.PinName;
import onebit.os.pins.Sources;
import org.apache.commons.io.function.IORunnable;

/** Finds what would stop a build of the hrx engine, from its source trees alone and so before any large download. */
public final class HrxObstacles {
    private HrxObstacles() {}

    /** At the pinned commits. A pin that cannot be fetched is thrown, not listed. */
    public static List<BadInput> in(Definition definition, Sources sources) throws IOException {
        if (definition.hrx().release().isPresent()) {
            return List.of();
        }
        try {
            return in(definition, new EngineSources(definition, sources, Trials.NONE));
        } catch (BadInput e) {
            return List.of(e);
        }
    }

    static List<BadInput> in(Definition definition, EngineSources sources) throws IOException {
        var checks = new ArrayList<IORunnable>();
        for (var name : List.of(PinName.ENGINE, PinName.LLAMA_CPP)) {
            checks.add(() -> requireCmakeProject(sources, name));
        }
        if (definition.hrx().toolchain().isEmpty()) {
            checks.add(() -> Recipe.toolchainScript(
                    sources.files(PinName.ENGINE, path -> path.matches("/(scripts|config)/.*"))));
        }
        checks.add(sources::privateKernels);
        if (definition.hrx().privateKernels().isPresent()) {
            checks.add(sources::requireAddonHook);
        }
        var found = new ArrayList<BadInput>();
        for (var check : checks) {
            try {
                check.run();
            } catch (BadInput e) {
                found.add(e);
            }
        }
        return found;
    }

    private static void requireCmakeProject(EngineSources sources, PinName name) throws IOException {
        if (sources.files(name, "/CMakeLists.txt"::equals).files().isEmpty()) {
            throw new BadInput(
                    "%s at %s has no CMakeLists.txt".formatted(name, sources.id(name)),
                    "check that the pin names the right repository");
        }
    }
}
