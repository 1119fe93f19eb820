package onebit.os.image;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import onebit.os.tree.Content;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.Tree;

/** A file of one of the user's overlays, with any template filled in. {@code path} is where it lands in the image. */
record OverlayFile(Path overlay, String path, Content content, Meta meta) {
    /** {@code rendered} has the files of each overlay. */
    static List<OverlayFile> allIn(List<Overlay> overlays, List<Tree> rendered) {
        var files = new ArrayList<OverlayFile>();
        for (int index = 0; index < overlays.size(); index++) {
            for (var entry : rendered.get(index).nodes().entrySet()) {
                if (entry.getValue() instanceof Node.File file) {
                    files.add(
                            new OverlayFile(overlays.get(index).folder(), entry.getKey(), file.content(), file.meta()));
                }
            }
        }
        return files;
    }

    /** The file's path on the host, for error messages. */
    String onHost() {
        return overlay + path;
    }

    byte[] start(int length) throws IOException {
        try (var in = content.open()) {
            return in.readNBytes(length);
        }
    }
}
