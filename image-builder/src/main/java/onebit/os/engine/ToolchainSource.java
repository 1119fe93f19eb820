package onebit.os.engine;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.base.Lazy;
import onebit.os.board.Board;
import onebit.os.definition.Definition;
import onebit.os.pins.PinName;
import onebit.os.tree.Globs;
import onebit.os.tree.Tree;

/** Where a build's toolchain comes from: the definition's folder, or else the pinned engine's script. */
record ToolchainSource(Definition definition, EngineSources sources) {
    private static final String SCRIPT = "/scripts/fetch-rocm-sdk.sh";
    private static final String CONFIG = "/config/hrx-toolchain.config";
    private static final String NAME_A_FOLDER = "set `toolchain` under [engine] to the folder of a ROCm SDK";

    boolean isOwn() {
        return definition.hrx().toolchain().isPresent();
    }

    /** Nothing is fetched or read until it is asked for, since a toolchain is gigabytes. */
    Lazy<Toolchain> open(BuildScript script) {
        return new Lazy<>(() -> Toolchain.in(isOwn() ? ownFolder().orElseThrow() : script.fetchToolchain(script())));
    }

    /** Throws if the toolchain could not be obtained. It downloads nothing but the engine's source. */
    void check() throws IOException {
        if (ownFolder().isEmpty()) {
            script();
        }
    }

    /** Refuses a folder whose compiler could not run in the build root. */
    void checkCompiler() throws IOException {
        var folder = ownFolder();
        if (folder.isEmpty()) {
            return;
        }
        var named = definition.hrx().toolchain().orElseThrow();
        var compiler = folder.orElseThrow().resolve("bin/amdclang");
        if (!Files.exists(compiler)) {
            throw named.bad(
                    "the toolchain has no " + compiler,
                    "name the top of the SDK, or take the key out to have it fetched");
        }
        if (Toolchain.isVenv(folder.orElseThrow())
                && !Files.readString(compiler).startsWith("#!" + BuildScript.TOOLCHAIN + "/")) {
            throw named.bad(
                    "the toolchain is a Python venv, which runs only at the path where it was made, and the build sees it at "
                            + BuildScript.TOOLCHAIN,
                    "make the venv at that path, or take the key out to have it fetched");
        }
    }

    private Optional<Path> ownFolder() {
        return definition.hrx().toolchain().map(named -> {
            var folder = definition.folder().resolve(named.value());
            if (!Files.isDirectory(folder)) {
                throw named.bad(
                        "the toolchain %s is not a folder".formatted(folder),
                        "correct the path, or take the key out to have it fetched");
            }
            return folder;
        });
    }

    private Tree script() throws IOException {
        var files = sources.files(PinName.ENGINE, Globs.of(SCRIPT, CONFIG)::matches);
        var engine = "the engine at " + sources.id(PinName.ENGINE);
        if (files.files().size() < 2) {
            throw new BadInput(
                    "%s has no %s with its %s".formatted(engine, SCRIPT.substring(1), CONFIG.substring(1)),
                    "pin a published release of the engine, or " + NAME_A_FOLDER);
        }
        var gpu = Board.BUILT_IN.gpuTarget().name();
        // The script takes the last line with this key.
        var target = files.require(CONFIG)
                .text()
                .lines()
                .filter(line -> line.startsWith("gfx="))
                .reduce((_, last) -> last);
        if (target.isPresent() && !target.orElseThrow().equals("gfx=" + gpu)) {
            throw new BadInput(
                    "%s fetches a toolchain for %s, and the board has %s".formatted(engine, target.orElseThrow(), gpu),
                    "pin an engine for this GPU, or " + NAME_A_FOLDER);
        }
        return files;
    }
}
