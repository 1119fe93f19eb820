package onebit.os.agent.machine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;
import onebit.os.base.HostCommand;
import onebit.os.base.Text;
import onebit.os.disk.Layout;

/** The real partition tables. sfdisk writes the second table first, so after a power cut one of the two is whole. */
public final class Sfdisk implements PartitionTables {
    private static final Pattern LINE = Pattern.compile("(?m)^(\\S*?(\\d+)) : (?:.*name=\"([^\"]*)\")?");

    @Override
    public List<Partition> read(String disk) throws IOException {
        return LINE.matcher(Programs.attempt(dump(disk)).output())
                .results()
                .map(line -> new Partition(
                        Integer.parseInt(line.group(2)), line.group(1), Objects.toString(line.group(3), "")))
                .toList();
    }

    @Override
    public void nameSlot(String disk, Slot slot, String verityLabel, String rootLabel) throws IOException {
        var table = Programs.output(dump(disk));
        table = named(table, slot.verity, Layout.VERITY_TYPE, verityLabel);
        var script = named(table, slot.root, Layout.ROOT_TYPE, rootLabel).getBytes(UTF_8);
        var result = HostCommand.run(
                List.of(
                        "sfdisk",
                        "--quiet",
                        "--force",
                        "--no-reread",
                        "--no-tell-kernel",
                        "--lock",
                        "--wipe=never",
                        "--wipe-partitions=never",
                        disk),
                "fdisk",
                out -> out.write(script),
                _ -> {});
        if (result.status() != 0) {
            throw new IOException("sfdisk failed:" + Text.tail(result.errors(), 5));
        }
    }

    private static String named(String table, int number, UUID type, String label) throws IOException {
        var line = Pattern.compile(
                        "(?m)^(\\S*\\D%d : .*type=)[^,\\n]*(.*?)(, name=\"[^\"]*\"|(?=, attrs=)|$)".formatted(number))
                .matcher(table);
        if (!line.find()) {
            throw new IOException("the disk has no partition " + number);
        }
        return table.substring(0, line.start())
                + "%s%s%s, name=\"%s\"".formatted(line.group(1), type, line.group(2), label)
                + table.substring(line.end());
    }

    private static List<String> dump(String disk) {
        return List.of("sfdisk", "--dump", disk);
    }
}
