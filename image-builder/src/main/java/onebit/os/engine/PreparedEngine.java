package onebit.os.engine;

import java.util.List;
import onebit.os.base.Json;
import onebit.os.channel.Manifest;
import onebit.os.definition.EngineKind;
import onebit.os.model.LoadableArchitectures;
import onebit.os.profile.EngineProfile;
import onebit.os.tree.Tree;

/** An engine that is ready to go into an image. */
public record PreparedEngine(
        EngineKind kind,
        Tree files,
        EngineProfile profile,
        List<Manifest.Pin> pins,
        Architectures architectures,
        Origin origin) {
    /** What the manifest must say of an engine, and what must not reach the image with it. */
    public record Origin(boolean overridden, boolean privateKernels, LeakScan leaks) {}

    /** The engine's files, with its registry, its profile and the script through which the serve unit starts it. */
    public Tree rootFiles() {
        return files.edit()
                .file(
                        LoadableArchitectures.PATH,
                        Registry.EMPTY.with(kind, architectures).text())
                .file(EngineProfile.PATH, Json.pretty(profile))
                .file(EngineScript.PATH, new EngineScript(profile).text())
                .build();
    }
}
