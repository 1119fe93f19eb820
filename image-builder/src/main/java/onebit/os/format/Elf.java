package onebit.os.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import onebit.os.base.Io;

/** The sections of a 64-bit little-endian ELF file, and the libraries that it needs. */
public final class Elf {
    private static final int SECTION_HEADER_SIZE = 64;
    private static final int NEEDED = 1;

    private final ByteBuffer file;

    private Elf(ByteBuffer file) {
        this.file = file;
    }

    public static Elf of(byte[] bytes) throws Malformed {
        var file = Io.littleEndian(bytes);
        Malformed.unless(
                bytes.length >= 64 && file.getInt(0) == 0x464c457f && file.getShort(4) == 0x0102,
                "not a 64-bit ELF file");
        return new Elf(file);
    }

    public Optional<ByteBuffer> section(String name) throws IOException {
        return Malformed.guard("ELF file", () -> {
            var names = sectionAt(Fields.u16(file, 62));
            for (int index = 0; index < Fields.u16(file, 60); index++) {
                if (string(names, file.getInt(header(index))).equals(name)) {
                    return Optional.of(sectionAt(index));
                }
            }
            return Optional.<ByteBuffer>empty();
        });
    }

    public List<String> neededLibraries() throws IOException {
        var dynamic = section(".dynamic").orElse(Io.littleEndian(0));
        var strings = section(".dynstr").orElse(Io.littleEndian(0));
        return Malformed.guard(
                "ELF file",
                () -> IntStream.range(0, dynamic.limit() / 16)
                        .filter(entry -> dynamic.getLong(16 * entry) == NEEDED)
                        .mapToObj(entry -> string(strings, dynamic.getInt(16 * entry + 8)))
                        .toList());
    }

    private int header(int index) {
        return Math.toIntExact(file.getLong(40) + (long) index * SECTION_HEADER_SIZE);
    }

    private ByteBuffer sectionAt(int index) {
        int header = header(index);
        return file.slice(Math.toIntExact(file.getLong(header + 24)), Math.toIntExact(file.getLong(header + 32)))
                .order(file.order());
    }

    private static String string(ByteBuffer table, int start) {
        int end = start;
        while (table.get(end) != 0) {
            end++;
        }
        return Fields.text(table, start, end - start, UTF_8);
    }
}
