package onebit.os.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Arrays;
import java.util.zip.CRC32C;
import onebit.os.base.Io;
import onebit.os.base.Sha256;

/** Checksums that show damage to a cache entry. CRC32C runs at memory speed, so every use can afford one. */
public final class EntryChecksum {
    private static final String NAME = ".seal";

    private static final ThreadLocal<ByteBuffer> BUFFER =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(Io.BUFFER_SIZE));

    private EntryChecksum() {}

    /** Includes the length, or a zeroed file would pass as an empty entry with a checksum of 0. */
    static long of(FileChannel channel, long size) throws IOException {
        var checksum = new CRC32C();
        var buffer = BUFFER.get();
        for (long at = 0; at < size; ) {
            int count = channel.read(buffer.clear().limit((int) Math.min(buffer.capacity(), size - at)), at);
            if (count < 0) {
                break;
            }
            checksum.update(buffer.flip());
            at += count;
        }
        return (~size << Integer.SIZE) | checksum.getValue();
    }

    /** Writes a checksum of the folder's current contents into the folder. */
    public static void write(Path folder) throws IOException {
        Files.write(folder.resolve(NAME), ofFolder(folder));
    }

    /** Whether the folder still matches the checksum that {@link #write} recorded. */
    public static boolean isWhole(Path folder) throws IOException {
        var seal = folder.resolve(NAME);
        return Files.exists(seal) && Arrays.equals(Files.readAllBytes(seal), ofFolder(folder));
    }

    private static byte[] ofFolder(Path folder) throws IOException {
        var digest = Sha256.newDigest();
        try (var paths = Files.walk(folder)) {
            for (var path : paths.sorted().toList()) {
                var name = folder.relativize(path).toString();
                if (!name.equals(NAME)) {
                    digest.update((name + '\0' + describe(path) + '\0').getBytes(UTF_8));
                }
            }
        }
        return digest.digest();
    }

    private static String describe(Path path) throws IOException {
        var attributes = Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        if (attributes.isRegularFile()) {
            try (var channel = FileChannel.open(path)) {
                return Long.toString(of(channel, attributes.size()));
            }
        }
        return attributes.isSymbolicLink() ? Files.readSymbolicLink(path).toString() : "";
    }
}
