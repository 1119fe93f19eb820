package onebit.os.engine;

import java.io.IOException;
import java.util.Map;
import onebit.os.base.Sha256;
import onebit.os.pins.BuildRecord;
import onebit.os.store.CacheKey;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;

/** Adds the pinned toolchain's HSA runtime to an engine release that has none. */
record ReleaseRuntime(BuildScript script, ToolchainSource source) {
    /** {@code record} is the build record that was passed in, with the toolchain's hash added. */
    record Result(Tree files, Sha256 toolchain, BuildRecord record) {}

    static boolean isNeededBy(Tree release) {
        return release.find(EngineTree.BIN + "/" + EngineTree.HSA_RUNTIME).isEmpty();
    }

    Result addTo(Tree release, BuildRecord stored) throws IOException {
        var record = stored.forPins(source.sources().publicIds(), source.isOwn());
        var toolchain = source.open(script);
        var recorded = record.hashes().get(BuildRecord.TOOLCHAIN);
        var hash = recorded != null ? recorded : toolchain.get().files().hash();
        var entry = script.store()
                .folder(CacheKey.of("engines", ReleaseRuntime.class, release, hash, script.buildRoot()), target -> {
                    record.confirmedBy(Map.of(
                            BuildRecord.TOOLCHAIN, toolchain.get().files().hash()));
                    var files = toolchain.get().addRuntimeTo(release, script);
                    EngineTree.check(files, "the release with the toolchain's HSA runtime");
                    PackedTree.write(files, target);
                });
        return new Result(PackedTree.read(entry), hash, record.confirmedBy(Map.of(BuildRecord.TOOLCHAIN, hash)));
    }
}
