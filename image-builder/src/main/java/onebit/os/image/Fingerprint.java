package onebit.os.image;

import java.io.IOException;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.board.Board;
import onebit.os.channel.Manifest;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.image.runtime.BoxProgram;
import onebit.os.keys.SigningKeys;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.HostFolder;

/** A hash of all the inputs of an image, except its version, its date and its project's path. */
public final class Fingerprint {
    private Fingerprint() {}

    /** {@code built} is the manifest of the image that was just made from this project. */
    public static Sha256 of(Project project, Manifest built, SigningKeys keys, Store store) throws IOException {
        var definition = project.definition();
        return CacheKey.of(
                        "fingerprint",
                        Fingerprint.class,
                        definition.withoutPaths(),
                        Overlay.readAll(definition, store),
                        Units.builtIn(),
                        Board.BUILT_IN,
                        BoxProgram.read(store),
                        built.packages(),
                        built.pins().stream()
                                .filter(pin -> !pin.name().equals("debian"))
                                .toList(),
                        Packages.hashes(project.lock().set(Tools.BUILD.setName())),
                        HostFolder.read(Places.home().resolve("native")).hash(),
                        keys.publicParts())
                .hash();
    }
}
