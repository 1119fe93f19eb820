package onebit.os.tree;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import onebit.os.base.Failed;
import onebit.os.base.Hashable;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import org.apache.commons.io.function.IOSupplier;
import org.jspecify.annotations.Nullable;

/** A regular file's bytes, wherever they are kept. Two contents with the same hash are equal. */
public final class Content implements Hashable {
    private final long size;
    private final Sha256 sha256;
    private final IOSupplier<InputStream> source;

    public Content(long size, Sha256 sha256, IOSupplier<InputStream> source) {
        this.size = size;
        this.sha256 = sha256;
        this.source = source;
    }

    public static Content of(byte[] bytes) {
        return new Content(bytes.length, Sha256.of(bytes), () -> new ByteArrayInputStream(bytes));
    }

    public static Content of(String text) {
        return of(text.getBytes(UTF_8));
    }

    public static Content of(Path file) throws IOException {
        return of(file, Files.size(file), Sha256.of(file));
    }

    /** A file that others may change: reading it to its end fails if it no longer has this hash. */
    public static Content of(Path file, long size, Sha256 sha256) {
        return new Content(size, sha256, () -> new DigestInputStream(Files.newInputStream(file), Sha256.newDigest()) {
            private boolean checked;

            @Override
            public int read(byte[] bytes, int from, int length) throws IOException {
                int count = super.read(bytes, from, length);
                if (count < 0 && !checked) {
                    checked = true;
                    if (!Sha256.finish(getMessageDigest()).equals(sha256)) {
                        throw new Failed(file + " changed while it was being read", "run the command again");
                    }
                }
                return count;
            }
        });
    }

    public long size() {
        return size;
    }

    public Sha256 sha256() {
        return sha256;
    }

    public InputStream open() throws IOException {
        return source.get();
    }

    public byte[] bytes() throws IOException {
        try (var in = open()) {
            return in.readAllBytes();
        }
    }

    public String text() throws IOException {
        return new String(bytes(), UTF_8);
    }

    public void copyTo(OutputStream out) throws IOException {
        try (var in = open()) {
            Io.copy(in, out);
        }
    }

    @Override
    public Object hashedParts() {
        return sha256;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Content content && sha256.equals(content.sha256);
    }

    @Override
    public int hashCode() {
        return sha256.hashCode();
    }

    @Override
    public String toString() {
        return sha256.hex();
    }
}
