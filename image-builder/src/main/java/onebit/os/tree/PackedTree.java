package onebit.os.tree;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.DigestOutputStream;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import onebit.os.base.Io;
import onebit.os.base.Region;
import onebit.os.base.Sha256;

/**
 * A tree kept in a folder as two files: a listing, and a pack with each distinct content once. That is far quicker
 * than a file apiece, and keeps owners without root.
 */
public final class PackedTree {
    private static final String PACK = "pack";
    private static final String LISTING = "listing";

    private PackedTree() {}

    /** Contents that the pack left out are looked up in {@code elsewhere}. */
    public static Tree read(Path folder, TreeFile.Contents elsewhere) throws IOException {
        var in = new DataInputStream(new ByteArrayInputStream(Files.readAllBytes(folder.resolve(LISTING))));
        var offsets = new HashMap<Sha256, Long>();
        for (int left = in.readInt(); left > 0; left--) {
            offsets.put(new Sha256(in.readUTF()), in.readLong());
        }
        return TreeFile.read(in, (size, sha256) -> {
            var offset = offsets.get(sha256);
            return offset == null ? elsewhere.get(size, sha256) : slice(folder, offset, size, sha256);
        });
    }

    public static Tree read(Path folder) throws IOException {
        return read(folder, (_, sha256) -> {
            throw new IllegalStateException(folder + " lacks " + sha256);
        });
    }

    public static void write(Tree tree, Path folder) throws IOException {
        write(tree, folder, _ -> false);
    }

    public static void write(Tree tree, Path folder, Predicate<Sha256> keptElsewhere) throws IOException {
        try (var writer = new Packer(folder, keptElsewhere)) {
            for (var content : tree.files().values()) {
                if (!keptElsewhere.test(content.sha256())) {
                    try (var in = content.open()) {
                        writer.add(in);
                    }
                }
            }
            writer.finish(tree);
        }
    }

    private static Content slice(Path folder, long offset, long size, Sha256 sha256) {
        return new Content(size, sha256, () -> Io.slice(folder.resolve(PACK), offset, size));
    }

    /** Packs contents as they stream by, then the tree that refers to them. */
    public static final class Packer implements Closeable {
        private final Path folder;
        private final Predicate<Sha256> keptElsewhere;
        private final FileChannel pack;
        private final Map<Sha256, Long> offsets = new LinkedHashMap<>();
        private long end;

        public Packer(Path folder, Predicate<Sha256> keptElsewhere) throws IOException {
            this.folder = folder;
            this.keptElsewhere = keptElsewhere;
            this.pack = FileChannel.open(folder.resolve(PACK), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        }

        /** The result can be read until the folder is moved, but not if {@code keptElsewhere} matches it. */
        public Content add(InputStream in) throws IOException {
            var digest = Sha256.newDigest();
            long size = Io.copy(in, new DigestOutputStream(Region.of(pack).writer(end), digest));
            var sha256 = Sha256.finish(digest);
            // A content that is not needed is overwritten by the next.
            if (!keptElsewhere.test(sha256) && offsets.putIfAbsent(sha256, end) == null) {
                end += size;
            }
            // Empty content counts as kept elsewhere if a package ships an empty file, but must stay readable.
            return size == 0 ? Content.of("") : slice(folder, offsets.getOrDefault(sha256, -1L), size, sha256);
        }

        public void finish(Tree tree) throws IOException {
            pack.truncate(end);
            try (var out = new DataOutputStream(Io.buffered(folder.resolve(LISTING)))) {
                out.writeInt(offsets.size());
                for (var entry : offsets.entrySet()) {
                    out.writeUTF(entry.getKey().hex());
                    out.writeLong(entry.getValue());
                }
                TreeFile.write(tree, out);
            }
        }

        @Override
        public void close() throws IOException {
            pack.close();
        }
    }
}
