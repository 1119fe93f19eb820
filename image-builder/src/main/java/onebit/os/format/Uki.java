package onebit.os.format;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import onebit.os.base.Fields;
import onebit.os.base.Io;
import onebit.os.base.Malformed;

/** Unified kernel images: systemd's EFI stub, with the kernel and what it needs as further PE sections. */
public final class Uki {
    private static final int SECTION_HEADER_SIZE = 40;
    private static final int READABLE_DATA = 0x40000040;
    private static final int NX_COMPATIBLE = 0x100;

    private Uki() {}

    /** Where a PE file's headers are. */
    private record Headers(ByteBuffer file, int coff, int optional) {
        static Headers of(byte[] bytes) throws Malformed {
            var file = Io.littleEndian(bytes);
            Malformed.unless(
                    file.getShort(0) == 0x5a4d && file.getInt(file.getInt(0x3c)) == 0x4550,
                    "a boot file is not an EFI program");
            return new Headers(file, file.getInt(0x3c) + 4, file.getInt(0x3c) + 24);
        }

        int sectionCount() {
            return Fields.u16(file, coff + 2);
        }

        int section(int index) {
            return optional + Fields.u16(file, coff + 16) + index * SECTION_HEADER_SIZE;
        }

        int sizeInMemory() {
            return file.getInt(optional + 56);
        }

        int flags() {
            return Fields.u16(file, optional + 70);
        }
    }

    /** The stub hands {@code microcode}, an uncompressed cpio archive, to the kernel in front of the initrd. It may be empty. */
    public static byte[] assemble(
            byte[] stub,
            String osRelease,
            String commandLine,
            String kernelVersion,
            byte[] microcode,
            byte[] initrd,
            byte[] kernel)
            throws IOException {
        var sections = new LinkedHashMap<String, byte[]>();
        sections.put(".osrel", osRelease.getBytes(UTF_8));
        sections.put(".cmdline", commandLine.getBytes(UTF_8));
        sections.put(".uname", kernelVersion.getBytes(UTF_8));
        if (microcode.length > 0) {
            sections.put(".ucode", microcode);
        }
        sections.put(".initrd", initrd);
        sections.put(".linux", kernel);
        return Malformed.guard("EFI stub or kernel", () -> {
            var uki = Headers.of(append(stub, sections));
            // Firmware applies the UKI's NX-compatible flag to the Linux kernel too, so keep it only if both have it.
            int flags = uki.flags() & (Headers.of(kernel).flags() | ~NX_COMPATIBLE);
            return uki.file().putShort(uki.optional() + 70, (short) flags).array();
        });
    }

    public static String commandLine(byte[] uki) throws IOException {
        return new String(sections(uki).getOrDefault(".cmdline", new byte[0]), UTF_8);
    }

    /** A section's bytes by its name. */
    public static Map<String, byte[]> sections(byte[] uki) throws IOException {
        return Malformed.guard("UKI", () -> {
            var pe = Headers.of(uki);
            var sections = new LinkedHashMap<String, byte[]>();
            for (int index = 0; index < pe.sectionCount(); index++) {
                int header = pe.section(index);
                int size = Math.min(pe.file().getInt(header + 8), pe.file().getInt(header + 16));
                sections.put(
                        Fields.text(pe.file(), header, 8, US_ASCII),
                        Fields.bytes(pe.file(), pe.file().getInt(header + 20), size));
            }
            return sections;
        });
    }

    private static byte[] append(byte[] stub, Map<String, byte[]> sections) throws Malformed {
        var original = Headers.of(stub);
        int memoryAlignment = original.file().getInt(original.optional() + 32);
        int fileAlignment = original.file().getInt(original.optional() + 36);
        Malformed.unless(
                original.section(original.sectionCount() + sections.size())
                        <= original.file().getInt(original.optional() + 60),
                "the EFI stub has no room for more sections");
        int offset = (int) Io.roundUp(stub.length, fileAlignment);
        int added = sections.values().stream()
                .mapToInt(data -> (int) Io.roundUp(data.length, fileAlignment))
                .sum();
        var pe = Headers.of(Arrays.copyOf(stub, offset + added));
        var file = pe.file();
        for (var section : sections.entrySet()) {
            var data = section.getValue();
            int header = pe.section(pe.sectionCount());
            int address = (int) Io.roundUp(pe.sizeInMemory(), memoryAlignment);
            int sizeInFile = (int) Io.roundUp(data.length, fileAlignment);
            file.put(header, new byte[SECTION_HEADER_SIZE])
                    .put(header, section.getKey().getBytes(US_ASCII))
                    .putInt(header + 8, data.length)
                    .putInt(header + 12, address)
                    .putInt(header + 16, sizeInFile)
                    .putInt(header + 20, offset)
                    .putInt(header + 36, READABLE_DATA)
                    .put(offset, data)
                    .putShort(pe.coff() + 2, (short) (pe.sectionCount() + 1))
                    .putInt(pe.optional() + 56, (int) Io.roundUp((long) address + data.length, memoryAlignment));
            offset += sizeInFile;
        }
        // The size of initialised data grows, and a checksum of 0 means "none".
        return file.putInt(pe.optional() + 8, file.getInt(pe.optional() + 8) + added)
                .putInt(pe.optional() + 64, 0)
                .array();
    }
}
