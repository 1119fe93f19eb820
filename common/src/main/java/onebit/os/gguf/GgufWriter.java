package onebit.os.gguf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import onebit.os.base.Io;

/** Writes a GGUF model file, version 3. It is built in memory, so it is for small models. */
public final class GgufWriter {
    public static final int MAGIC = 0x46554747;

    private static final int ALIGNMENT = 32;
    private static final int UINT32 = 4;
    private static final int INT32 = 5;
    private static final int FLOAT32 = 6;
    private static final int BOOL = 7;
    private static final int STRING = 8;
    private static final int ARRAY = 9;

    private final Section metadata = new Section();
    private final Section tensors = new Section();
    private final Section data = new Section();

    private static final class Section extends ByteArrayOutputStream {
        long items;

        Section int32(int value) {
            writeBytes(Io.littleEndian(Integer.BYTES).putInt(value).array());
            return this;
        }

        Section int64(long value) {
            return int32((int) value).int32((int) (value >>> 32));
        }

        Section string(String value) {
            var bytes = value.getBytes(UTF_8);
            int64(bytes.length).writeBytes(bytes);
            return this;
        }

        Section item(String name) {
            items++;
            return string(name);
        }

        void align() {
            writeBytes(new byte[Math.floorMod(-size(), ALIGNMENT)]);
        }
    }

    public GgufWriter put(String key, String value) {
        metadata.item(key).int32(STRING).string(value);
        return this;
    }

    public GgufWriter put(String key, int value) {
        metadata.item(key).int32(UINT32).int32(value);
        return this;
    }

    public GgufWriter put(String key, float value) {
        metadata.item(key).int32(FLOAT32).int32(Float.floatToIntBits(value));
        return this;
    }

    public GgufWriter put(String key, boolean value) {
        metadata.item(key).int32(BOOL).write(value ? 1 : 0);
        return this;
    }

    public GgufWriter putStrings(String key, List<String> values) {
        values.forEach(array(key, STRING, values.size())::string);
        return this;
    }

    public GgufWriter putInts(String key, List<Integer> values) {
        values.forEach(array(key, INT32, values.size())::int32);
        return this;
    }

    /** Stored as F32. */
    public GgufWriter vector(String name, float[] values) {
        tensors.item(name).int32(1).int64(values.length).int32(0).int64(data.size());
        var bytes = Io.littleEndian(values.length * Float.BYTES);
        bytes.asFloatBuffer().put(values);
        return append(bytes);
    }

    /** Stored as F16. */
    public GgufWriter matrix(String name, float[][] rows) {
        tensors.item(name)
                .int32(2)
                .int64(rows[0].length)
                .int64(rows.length)
                .int32(1)
                .int64(data.size());
        var bytes = Io.littleEndian(rows.length * rows[0].length * Short.BYTES);
        for (var row : rows) {
            for (float value : row) {
                bytes.putShort(Float.floatToFloat16(value));
            }
        }
        return append(bytes);
    }

    /** Stored as F32. The first length is that of a row. */
    public GgufWriter zeros(String name, int... shape) {
        tensors.item(name).int32(shape.length);
        Arrays.stream(shape).forEach(tensors::int64);
        tensors.int32(0).int64(data.size());
        return append(Io.littleEndian(Arrays.stream(shape).reduce(Float.BYTES, Math::multiplyExact)));
    }

    public byte[] toBytes() {
        var file = new Section().int32(MAGIC).int32(3).int64(tensors.items).int64(metadata.items);
        file.writeBytes(metadata.toByteArray());
        file.writeBytes(tensors.toByteArray());
        file.align();
        file.writeBytes(data.toByteArray());
        return file.toByteArray();
    }

    private Section array(String key, int type, int length) {
        return metadata.item(key).int32(ARRAY).int32(type).int64(length);
    }

    private GgufWriter append(ByteBuffer bytes) {
        data.writeBytes(bytes.array());
        data.align();
        return this;
    }
}
