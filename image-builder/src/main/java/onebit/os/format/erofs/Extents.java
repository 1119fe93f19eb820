package onebit.os.format.erofs;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.Comparator;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.base.Workers;
import onebit.os.store.Key;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import org.apache.commons.io.input.BoundedInputStream;

/** Each file's blocks as they go on the disk, compressed once per content and kept in the store. */
public final class Extents {
    private static final int LEVEL = 3;
    private static final byte[] ZEROS = new byte[Erofs.BLOCK];
    private static final ThreadLocal<Compressor> COMPRESSOR = ThreadLocal.withInitial(Compressor::new);

    private final Store store;
    private final Workers workers;
    private final ConcurrentMap<Sha256, Task<Store.Blob>> blobs = new ConcurrentHashMap<>();

    public Extents(Store store, Workers workers) {
        this.store = store;
        this.workers = workers;
    }

    /** Starts on a tree's files in the background, the largest first so that none is left running alone. */
    public void prepare(Tree tree) {
        tree.files().values().stream()
                .sorted(Comparator.comparingLong(Content::size).reversed())
                .forEachOrdered(this::task);
    }

    /** A file of under one block is kept as it is. */
    byte[] small(Content content) throws IOException {
        return task(content).await().bytes();
    }

    /**
     * Copies a larger file's blocks out, and returns how many each piece takes. A piece that takes as many as its
     * plain bytes would is not compressed.
     */
    int[] copyBlocks(Content content, OutputStream out) throws IOException {
        var blob = task(content).await();
        var counts = new int[Math.toIntExact(Math.ceilDiv(content.size(), Erofs.PIECE))];
        try (var in = blob.open()) {
            Io.copy(
                    BoundedInputStream.builder()
                            .setInputStream(in)
                            .setMaxCount(blob.size() - counts.length)
                            .get(),
                    out);
            var table = in.readNBytes(counts.length);
            Arrays.setAll(counts, piece -> table[piece]);
        }
        return counts;
    }

    private Task<Store.Blob> task(Content content) {
        return blobs.computeIfAbsent(
                content.sha256(),
                sha256 -> workers.start(() -> store.blob(Key.of("extents", Extents.class, sha256), out -> {
                    if (content.size() < Erofs.BLOCK) {
                        out.write(content.bytes());
                    } else {
                        COMPRESSOR.get().write(content, out);
                    }
                })));
    }

    private static final class Compressor {
        private final ZstdCompressCtx zstd =
                new ZstdCompressCtx().setLevel(LEVEL).setWindowLog(Erofs.PIECE_BITS);
        private final byte[] plain = new byte[Erofs.PIECE];
        private final byte[] packed = new byte[Erofs.BLOCK + (int) Zstd.compressBound(Erofs.PIECE)];

        void write(Content content, OutputStream out) throws IOException {
            var table = new ByteArrayOutputStream();
            try (var in = content.open()) {
                for (int length; (length = in.readNBytes(plain, 0, plain.length)) > 0; ) {
                    table.write(writePiece(length, out));
                }
            }
            table.writeTo(out);
        }

        private int writePiece(int length, OutputStream out) throws IOException {
            int size = zstd.compressByteArray(packed, Erofs.BLOCK, packed.length - Erofs.BLOCK, plain, 0, length);
            if (Erofs.blocks(size) < Erofs.blocks(length)) {
                // The kernel wants the padding in front of the frame. The buffer's first block is always zeros.
                int padding = Math.floorMod(-size, Erofs.BLOCK);
                out.write(packed, Erofs.BLOCK - padding, padding + size);
                return Erofs.blocks(size);
            }
            out.write(plain, 0, length);
            out.write(ZEROS, 0, Math.floorMod(-length, Erofs.BLOCK));
            return Erofs.blocks(length);
        }
    }
}
