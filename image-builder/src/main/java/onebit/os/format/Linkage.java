package onebit.os.format;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.base.Fields;
import onebit.os.base.Io;
import onebit.os.base.Malformed;
import onebit.os.base.Text;
import onebit.os.tree.Content;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.StringUtils;

/**
 * What the dynamic loader reads of an x86-64 program or library.
 *
 * @param libraries those that it needs, its loader among them
 * @param searchPath the folders that it names for them
 * @param neededVersions the symbol versions that it needs, by library
 */
public record Linkage(
        List<String> libraries,
        List<String> searchPath,
        Map<String, List<String>> neededVersions,
        List<String> definedVersions) {
    private static final int MAX_SIZE = 320 << 20;
    private static final int NEEDED = 1;
    private static final int RPATH = 15;
    private static final int RUNPATH = 29;
    private static final int WEAK = 2;

    /** Empty for any other kind of file, of which only the first bytes are read. */
    public static Optional<Linkage> of(Content file) throws IOException {
        try (var in = file.open()) {
            if (!Elf.isLoadable(in.readNBytes(Elf.HEADER_SIZE))) {
                return Optional.empty();
            }
        }
        Malformed.unless(file.size() <= MAX_SIZE, "it is larger than " + Text.size(MAX_SIZE));
        var bytes = new byte[(int) file.size()];
        try (var in = file.open()) {
            IOUtils.readFully(in, bytes);
        }
        var elf = Elf.of(bytes);
        return Optional.of(Malformed.guard("ELF file", () -> read(elf)));
    }

    private static Linkage read(Elf elf) throws IOException {
        Malformed.unless(!elf.isDynamic() || elf.section(".dynamic").isPresent(), "its section table was removed");
        var none = Io.littleEndian(0);
        var strings = elf.section(".dynstr").orElse(none);
        var libraries = new ArrayList<>(elf.dynamicStrings(NEEDED));
        elf.section(".interp").ifPresent(loader -> libraries.add(Elf.string(loader, 0)));
        var paths = elf.dynamicStrings(RUNPATH).isEmpty() ? elf.dynamicStrings(RPATH) : elf.dynamicStrings(RUNPATH);

        var needs = elf.section(".gnu.version_r").orElse(none);
        var needed = new TreeMap<String, List<String>>();
        for (int file : chain(needs, 0, 12)) {
            needed.put(
                    Elf.string(strings, needs.getInt(file + 4)),
                    chain(needs, file + needs.getInt(file + 8), 12).stream()
                            .filter(version -> (Fields.u16(needs, version + 4) & WEAK) == 0)
                            .map(version -> Elf.string(strings, needs.getInt(version + 8)))
                            .toList());
        }
        var definitions = elf.section(".gnu.version_d").orElse(none);
        return new Linkage(
                libraries,
                paths.stream()
                        .flatMap(path -> Stream.of(StringUtils.split(path, ':')))
                        .toList(),
                needed,
                chain(definitions, 0, 16).stream()
                        .map(at -> Elf.string(strings, definitions.getInt(at + definitions.getInt(at + 12))))
                        .toList());
    }

    /** The offsets of entries that each say, at {@code nextField}, how far on the next one is. */
    private static List<Integer> chain(ByteBuffer section, int first, int nextField) {
        var offsets = new ArrayList<Integer>();
        for (int at = first, step = 1; step > 0 && at < section.limit(); at += step) {
            offsets.add(at);
            step = section.getInt(at + nextField);
        }
        return offsets;
    }
}
