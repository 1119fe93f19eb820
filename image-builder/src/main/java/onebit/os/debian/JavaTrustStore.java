package onebit.os.debian;

import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;

/** The JKS file of ca-certificates-java, whose entries hold the build's time. Java has no API to set that time. */
final class JavaTrustStore {
    static final String PATH = "/etc/ssl/certs/java/cacerts";

    private static final long MAGIC_AND_VERSION = 0xFEEDFEED_00000002L;
    private static final int CERTIFICATE = 2;
    private static final int DIGEST_SIZE = 20;

    private JavaTrustStore() {}

    /** Sets each entry's date to zero. A file of another format, or with another password, is returned unchanged. */
    static byte[] withoutDates(byte[] original) throws IOException {
        var store = ByteBuffer.wrap(original.clone());
        int end = original.length - DIGEST_SIZE;
        if (end < Long.BYTES
                || store.getLong() != MAGIC_AND_VERSION
                || !Arrays.equals(digest(original), Arrays.copyOfRange(original, end, original.length))) {
            return original;
        }
        for (int left = store.getInt(); left > 0; left--) {
            if (store.getInt() != CERTIFICATE) {
                return original;
            }
            // The alias, the date, the certificate's type, and the certificate.
            skip(store, store.getChar());
            store.putLong(0);
            skip(store, store.getChar());
            skip(store, store.getInt());
        }
        return store.put(digest(store.array())).array();
    }

    private static void skip(ByteBuffer store, int count) {
        store.position(store.position() + count);
    }

    /** The format puts the password and a fixed phrase before the contents. */
    private static byte[] digest(byte[] store) throws IOException {
        try {
            var sha1 = MessageDigest.getInstance("SHA-1");
            sha1.update("changeit".getBytes(UTF_16BE));
            sha1.update("Mighty Aphrodite".getBytes(UTF_8));
            sha1.update(store, 0, store.length - DIGEST_SIZE);
            return sha1.digest();
        } catch (NoSuchAlgorithmException e) {
            throw new IOException(e);
        }
    }
}
