package onebit.os.engine;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.BadInput;
import onebit.os.base.Text;
import onebit.os.definition.Definition;
import onebit.os.pins.PinName;
import onebit.os.pins.Sources;
import org.apache.commons.io.function.IORunnable;

/** Finds what would stop a build of the hrx engine, from its source trees alone and so before any large download. */
public final class HrxObstacles {
    private HrxObstacles() {}

    /** Checks the pinned commits. A pin that cannot be fetched causes an exception, not an entry in the list. */
    public static List<BadInput> in(Definition definition, Sources sources) throws IOException {
        var found = new ArrayList<BadInput>();
        var file = definition.hrx().release().filter(release -> !ReleaseTarball.isUrl(release));
        if (file.isPresent()) {
            found.addAll(refusalsOf(List.of(() -> ReleaseTarball.local(file.orElseThrow(), definition.folder()))));
        }
        if (HrxBuild.expectsToolchain(definition)) {
            try {
                found.addAll(in(definition, new EngineSources(definition, sources, SourceOverrides.NONE)));
            } catch (BadInput e) {
                found.add(e);
            }
        }
        return found;
    }

    static void requireNone(Definition definition, EngineSources sources) throws IOException {
        var found = in(definition, sources);
        if (found.size() == 1) {
            throw found.getFirst();
        }
        if (!found.isEmpty()) {
            throw new BadInput(
                    "the engine cannot be built:"
                            + Text.quote(found.stream().map(BadInput::problem).toList()),
                    found.stream().map(BadInput::fix).distinct().collect(joining("; ")));
        }
    }

    private static List<BadInput> in(Definition definition, EngineSources sources) throws IOException {
        var toolchain = new ToolchainSource(definition, sources);
        var checks = new ArrayList<IORunnable>();
        if (definition.hrx().release().isPresent()) {
            checks.add(toolchain::check);
        } else {
            checks.add(() -> {
                toolchain.check();
                toolchain.checkCompiler();
            });
            for (var name : List.of(PinName.ENGINE, PinName.LLAMA_CPP, PinName.HRX_SYSTEM)) {
                checks.add(() -> requireCmakeProject(sources, name));
            }
            checks.add(sources::privateKernels);
            if (sources.hasPrivateKernels()) {
                checks.add(sources::requireAddonHook);
            }
        }
        return refusalsOf(checks);
    }

    private static List<BadInput> refusalsOf(List<IORunnable> checks) throws IOException {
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
