package onebit.os.box;

import java.io.IOException;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.disk.Layout;
import onebit.os.image.DiskImage;
import onebit.os.settings.BoxConfig;

/** What a box.toml asks of the disk and of the image that is flashed. */
public final class FlashFit {
    private FlashFit() {}

    public static long neededDiskSize(BoxConfig config) {
        return Layout.MINIMUM_DISK_SIZE + DataPartition.sizeFor(config.models());
    }

    /** Refuses what this image could not act on. */
    public static void require(BoxConfig config, DiskImage image) throws IOException {
        var zone = config.timeZone().orElse("UTC");
        if (!zone.matches("UTC|Etc/.*")
                && !DiskImage.readText(image.file(), "/usr/share/zoneinfo/zone.tab")
                        .matches("(?s).*\t" + Pattern.quote(zone) + "\\s.*")) {
            throw new BadInput(
                    "the image does not have the old time zone name " + zone,
                    "give the zone's present name, such as America/New_York");
        }
        for (var model : config.models()) {
            DiskImage.requireLoads(image.file(), model);
        }
    }
}
