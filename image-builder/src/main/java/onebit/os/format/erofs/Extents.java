package onebit.os.format.erofs;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdCompressCtx;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.Comparator;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import onebit.os.base.Region;
import onebit.os.base.Sha256;
import onebit.os.base.Task;
import onebit.os.base.Workers;
import onebit.os.format.Verity;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;

/** Each file's blocks as they go on the disk, compressed and hashed once per content and kept in the store. */
public final class Extents {

    private final Store store;
    private final Workers workers;
    private final CompressionLevel level;
    private final ThreadLocal<Compressor> compressor;
    private final ConcurrentMap<Sha256, Task<Store.Blob>> blobs = new ConcurrentHashMap<>();

    public Extents(Store store, Workers workers, CompressionLevel level) {
        this.store = store;
        this.workers = workers;
        this.level = level;
        this.compressor = ThreadLocal.withInitial(() -> new Compressor(level));
    }

    /** Starts compressing a tree's files in the background, largest first so that no big one runs alone at the end. */
    public void prepare(Tree tree) {
        tree.files().values().stream()
                .filter(Extents::keeps)
                .sorted(Comparator.comparingLong(Content::size).reversed())
                .forEachOrdered(this::task);
    }

    /** Whether this content gets a cache entry. A file of under one block goes on the disk uncompressed. */
    public static boolean keeps(Content content) {
        return content.size() >= Erofs.BLOCK;
    }

    /**
     * Copies the blocks of a file of one block or more to {@code out}, and returns each piece's block count. A piece
     * whose count equals that of its plain bytes is stored uncompressed.
     */
    int[] copyBlocks(Content content, Blocks out) throws IOException {
        var blob = task(content).await();
        var counts = new int[Math.toIntExact(Math.ceilDiv(content.size(), Erofs.PIECE))];
        // An entry has the blocks, a hash of each, and a count for each piece.
        long blocks = (blob.size() - counts.length) / (Erofs.BLOCK + Verity.HASH);
        try (var entry = FileChannel.open(blob.file())) {
            var rest = Region.of(entry).read(blocks * Erofs.BLOCK, Math.toIntExact(blob.size() - blocks * Erofs.BLOCK));
            out.copy(entry, Arrays.copyOf(rest.array(), rest.limit() - counts.length));
            Arrays.setAll(counts, piece -> rest.get(rest.limit() - counts.length + piece));
        }
        return counts;
    }

    private Task<Store.Blob> task(Content content) {
        return blobs.computeIfAbsent(
                content.sha256(),
                sha256 -> workers.start(() -> store.blob(
                        CacheKey.of("extents", Extents.class, level, sha256),
                        out -> compressor.get().write(content, out))));
    }

    private static final class Compressor {
        private final ZstdCompressCtx zstd = new ZstdCompressCtx().setWindowLog(Erofs.PIECE_BITS);
        private final byte[] plain = new byte[Erofs.PIECE];
        private final byte[] packed = new byte[Erofs.BLOCK + (int) Zstd.compressBound(Erofs.PIECE)];

        Compressor(CompressionLevel level) {
            zstd.setLevel(level.zstd);
        }

        void write(Content content, OutputStream out) throws IOException {
            var hashes = new ByteArrayOutputStream();
            var counts = new ByteArrayOutputStream();
            try (var in = content.open()) {
                for (int length; (length = in.readNBytes(plain, 0, plain.length)) > 0; ) {
                    var piece = blocksOf(length);
                    out.write(piece.array(), piece.position(), piece.remaining());
                    counts.write(Erofs.blocks(piece.remaining()));
                    hashes.writeBytes(Verity.hashesOf(piece));
                }
            }
            hashes.writeTo(out);
            counts.writeTo(out);
        }

        private ByteBuffer blocksOf(int length) {
            int size = zstd.compressByteArray(packed, Erofs.BLOCK, packed.length - Erofs.BLOCK, plain, 0, length);
            if (Erofs.blocks(size) < Erofs.blocks(length)) {
                // The kernel wants the padding in front of the frame. The buffer's first block is always zeros.
                int padding = Math.floorMod(-size, Erofs.BLOCK);
                return ByteBuffer.wrap(packed, Erofs.BLOCK - padding, padding + size);
            }
            int padded = Erofs.blocks(length) * Erofs.BLOCK;
            Arrays.fill(plain, length, padded, (byte) 0);
            return ByteBuffer.wrap(plain, 0, padded);
        }
    }
}
