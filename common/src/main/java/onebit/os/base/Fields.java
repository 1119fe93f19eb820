package onebit.os.base;

import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.Objects;
import java.util.UUID;
import org.apache.commons.lang3.StringUtils;

/** Field types that several binary formats share. */
public final class Fields {
    private Fields() {}

    public static int u8(ByteBuffer buffer, int at) {
        return Byte.toUnsignedInt(buffer.get(at));
    }

    public static int u16(ByteBuffer buffer, int at) {
        return Short.toUnsignedInt(buffer.getShort(at));
    }

    public static long u32(ByteBuffer buffer, int at) {
        return Integer.toUnsignedLong(buffer.getInt(at));
    }

    public static byte[] bytes(ByteBuffer buffer, int at, int length) {
        Objects.checkFromIndexSize(at, length, buffer.limit());
        var bytes = new byte[length];
        buffer.get(at, bytes);
        return bytes;
    }

    /** Text that ends at its first NUL, or with its field. */
    public static String text(ByteBuffer buffer, int at, int length, Charset charset) {
        return StringUtils.substringBefore(new String(bytes(buffer, at, length), charset), '\0');
    }

    /** Returns the bytes in the order of the UUID's text form, unlike a GPT GUID. */
    public static byte[] uuid(UUID uuid) {
        return ByteBuffer.allocate(16)
                .putLong(uuid.getMostSignificantBits())
                .putLong(uuid.getLeastSignificantBits())
                .array();
    }
}
