package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.debian.Mirror;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.image.Project;
import onebit.os.sandbox.Toolbox;
import onebit.os.sandbox.UserNamespaces;
import onebit.os.store.Store;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Which definition, and where its packages come from. */
final class ProjectOptions {
    @Option(
            names = {"-f", "--file"},
            paramLabel = "FILE",
            description = "The definition (default: 1bit-os.toml here, or else the built-in one).")
    @Nullable
    Path file;

    @Option(
            names = "--mirror",
            paramLabel = "URL",
            description = "The Debian mirror (default: ONEBIT_OS_MIRROR, this host's own, or a public one).")
    Optional<String> mirror = Optional.empty();

    @Option(names = "--offline", description = "Use only what the cache has.")
    boolean offline;

    /** The user's definition file, never the built-in one. This is for commands that write beside the definition. */
    Path ownFile() {
        var own = file == null ? Path.of(Definition.FILE_NAME) : file;
        if (Files.isDirectory(own)) {
            return own.resolve(Definition.FILE_NAME);
        }
        if (file == null && !Files.exists(own)) {
            throw new BadInput(
                    "there is no %s in this folder".formatted(own),
                    "name one with -f, or start one with `1bit-os init DIR`");
        }
        return own;
    }

    Project project() {
        if (file == null && !Files.exists(Path.of(Definition.FILE_NAME), LinkOption.NOFOLLOW_LINKS)) {
            Progress.step("No %s here; using the built-in definition".formatted(Definition.FILE_NAME));
            return Project.read(Project.builtInFile());
        }
        return Project.read(ownFile());
    }

    Mirror mirror() throws IOException {
        return Mirror.choose(mirror, offline);
    }

    Toolbox toolbox(Project project, Tools tools, Store store) throws IOException {
        UserNamespaces.tryOne();
        return project.packages(store, mirror()).toolbox(tools);
    }
}
