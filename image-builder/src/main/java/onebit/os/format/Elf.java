package onebit.os.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import onebit.os.base.Fields;
import onebit.os.base.Io;
import onebit.os.base.Malformed;

/** The sections of a 64-bit little-endian ELF file, and the libraries that it needs. */
public final class Elf {
    static final int HEADER_SIZE = 64;

    private static final int SECTION_HEADER_SIZE = 64;
    private static final int PROGRAM_HEADER_SIZE = 56;
    private static final int SYMBOL_SIZE = 24;
    private static final int X86_64 = 62;
    private static final int DYNAMIC_SEGMENT = 2;
    private static final int NEEDED = 1;

    private final ByteBuffer file;

    private Elf(ByteBuffer file) {
        this.file = file;
    }

    public static Elf of(byte[] bytes) throws Malformed {
        Malformed.unless(isElf(bytes), "not a 64-bit ELF file");
        return new Elf(Io.littleEndian(bytes));
    }

    /** Whether these first bytes are those of an x86-64 program or shared library. */
    static boolean isLoadable(byte[] start) {
        var header = Io.littleEndian(start);
        return isElf(start) && Fields.u16(header, 18) == X86_64 && Set.of(2, 3).contains(Fields.u16(header, 16));
    }

    private static boolean isElf(byte[] bytes) {
        var file = Io.littleEndian(bytes);
        return bytes.length >= HEADER_SIZE && file.getInt(0) == 0x464c457f && file.getShort(4) == 0x0102;
    }

    boolean isDynamic() {
        return IntStream.range(0, Fields.u16(file, 56))
                .anyMatch(index -> file.getInt(Math.toIntExact(file.getLong(32)) + index * PROGRAM_HEADER_SIZE)
                        == DYNAMIC_SEGMENT);
    }

    /** Whether it defines this symbol for others. One that it only refers to does not count. */
    public boolean exports(String symbol) throws IOException {
        var symbols = section(".dynsym").orElse(Io.littleEndian(0));
        var strings = section(".dynstr").orElse(Io.littleEndian(0));
        return Malformed.guard(
                "ELF file",
                () -> IntStream.range(0, symbols.limit() / SYMBOL_SIZE)
                        .map(index -> index * SYMBOL_SIZE)
                        .anyMatch(at -> symbols.getShort(at + 6) != 0
                                && string(strings, symbols.getInt(at)).equals(symbol)));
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
        return dynamicStrings(NEEDED);
    }

    List<String> dynamicStrings(int tag) throws IOException {
        var dynamic = section(".dynamic").orElse(Io.littleEndian(0));
        var strings = section(".dynstr").orElse(Io.littleEndian(0));
        return Malformed.guard(
                "ELF file",
                () -> IntStream.range(0, dynamic.limit() / 16)
                        .filter(entry -> dynamic.getLong(16 * entry) == tag)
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

    static String string(ByteBuffer table, int start) {
        int end = start;
        while (table.get(end) != 0) {
            end++;
        }
        return Fields.text(table, start, end - start, UTF_8);
    }
}
