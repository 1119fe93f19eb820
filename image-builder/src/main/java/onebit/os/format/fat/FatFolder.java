package onebit.os.format.fat;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import onebit.os.base.Fields;
import onebit.os.base.Io;
import org.apache.commons.lang3.StringUtils;

/** The 32-byte entries of a FAT folder, with long names. */
final class FatFolder {
    static final int ENTRY_SIZE = 32;

    private static final int VOLUME_LABEL = 0x08;
    private static final int FOLDER = 0x10;
    private static final int ARCHIVE = 0x20;
    private static final int LONG_NAME = 0x0f;
    private static final int LAST_PART = 0x40;
    private static final int DELETED = 0xe5;
    private static final int LOWER_CASE_STEM = 0x08;
    private static final int LOWER_CASE_EXTENSION = 0x10;
    /** Where the 13 characters of one part of a long name lie in its entry. */
    private static final int[] CHARACTER_OFFSETS = {1, 3, 5, 7, 9, 14, 16, 18, 20, 22, 24, 28, 30};

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final Set<String> shortNames = new HashSet<>();
    private final LocalDateTime date;

    record Item(String name, boolean folder, int cluster, long size) {}

    FatFolder(Instant date) {
        this.date = LocalDateTime.ofInstant(date, ZoneOffset.UTC);
    }

    void addLabel(String label) {
        addShort(label, VOLUME_LABEL, 0, 0);
    }

    void addDots(int own, int parent) {
        addShort(".", FOLDER, own, 0);
        addShort("..", FOLDER, parent, 0);
    }

    void add(Item item) {
        var shortName = shortName(item.name());
        int parts = Math.ceilDiv(item.name().length(), CHARACTER_OFFSETS.length);
        for (int part = parts; part > 0; part--) {
            var entry = Io.littleEndian(ENTRY_SIZE)
                    .put(0, (byte) (part == parts ? part | LAST_PART : part))
                    .put(11, (byte) LONG_NAME)
                    .put(13, checksum(shortName));
            int at = (part - 1) * CHARACTER_OFFSETS.length;
            for (int offset : CHARACTER_OFFSETS) {
                int length = item.name().length();
                entry.putChar(offset, at < length ? item.name().charAt(at) : at == length ? '\0' : '\uffff');
                at++;
            }
            out.writeBytes(entry.array());
        }
        addShort(shortName, item.folder() ? FOLDER : ARCHIVE, item.cluster(), item.size());
    }

    byte[] bytes() {
        return out.toByteArray();
    }

    static List<Item> parse(byte[] bytes) {
        var entries = Io.littleEndian(bytes);
        var items = new ArrayList<Item>();
        var longName = new StringBuilder();
        for (int at = 0; at < bytes.length && bytes[at] != 0; at += ENTRY_SIZE) {
            int attributes = Fields.u8(entries, at + 11);
            boolean live = Fields.u8(entries, at) != DELETED;
            if (live && attributes == LONG_NAME) {
                for (int i = 0; i < CHARACTER_OFFSETS.length; i++) {
                    longName.insert(i, entries.getChar(at + CHARACTER_OFFSETS[i]));
                }
                continue;
            }
            if (live && (attributes & VOLUME_LABEL) == 0 && bytes[at] != '.') {
                items.add(new Item(
                        longName.isEmpty()
                                ? parseShortName(entries, at)
                                : StringUtils.substringBefore(longName.toString(), '\0'),
                        (attributes & FOLDER) != 0,
                        (Fields.u16(entries, at + 20) << 16) | Fields.u16(entries, at + 26),
                        Fields.u32(entries, at + 28)));
            }
            longName.setLength(0);
        }
        return items;
    }

    private static String parseShortName(ByteBuffer entries, int at) {
        int flags = Fields.u8(entries, at + 12);
        var stem = Fields.text(entries, at, 8, ISO_8859_1).strip();
        var extension = Fields.text(entries, at + 8, 3, ISO_8859_1).strip();
        return ((flags & LOWER_CASE_STEM) != 0 ? stem.toLowerCase(Locale.ROOT) : stem)
                + (extension.isEmpty() ? "" : ".")
                + ((flags & LOWER_CASE_EXTENSION) != 0 ? extension.toLowerCase(Locale.ROOT) : extension);
    }

    private String shortName(String name) {
        var upper = name.toUpperCase(Locale.ROOT);
        var stem = StringUtils.substringBeforeLast(upper, ".").replaceAll("[^A-Z0-9_-]", "_");
        var extension =
                StringUtils.left(StringUtils.substringAfterLast(upper, ".").replaceAll("[^A-Z0-9_-]", "_"), 3);
        boolean fits = upper.matches("[A-Z0-9_-]{1,8}(\\.[A-Z0-9_-]{1,3})?");
        for (int number = fits ? 0 : 1; ; number++) {
            var tail = number == 0 ? "" : "~" + number;
            var candidate = "%-8s%-3s".formatted(StringUtils.left(stem, 8 - tail.length()) + tail, extension);
            if (shortNames.add(candidate)) {
                return candidate;
            }
        }
    }

    private static byte checksum(String shortName) {
        int sum = 0;
        for (byte character : shortName.getBytes(US_ASCII)) {
            sum = (((sum & 1) << 7) + (sum >> 1) + character) & 0xff;
        }
        return (byte) sum;
    }

    private void addShort(String name, int attributes, int cluster, long size) {
        short time = (short) ((date.getHour() << 11) | (date.getMinute() << 5) | (date.getSecond() / 2));
        short day = (short) (((date.getYear() - 1980) << 9) | (date.getMonthValue() << 5) | date.getDayOfMonth());
        out.writeBytes(Io.littleEndian(ENTRY_SIZE)
                .put("%-11s".formatted(name).getBytes(US_ASCII))
                .put((byte) attributes)
                .putShort((short) 0)
                .putShort(time)
                .putShort(day)
                .putShort(day)
                .putShort((short) (cluster >>> 16))
                .putShort(time)
                .putShort(day)
                .putShort((short) cluster)
                .putInt((int) size)
                .array());
    }
}
