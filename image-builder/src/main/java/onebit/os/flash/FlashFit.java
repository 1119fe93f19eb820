package onebit.os.flash;

import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import onebit.os.base.BadInput;
import onebit.os.disk.Layout;
import onebit.os.image.DiskImage;
import onebit.os.settings.Setting;

/** What a box.toml asks of the disk and of the image that is flashed. */
public final class FlashFit {
    private FlashFit() {}

    public static long neededDiskSize(FlashContents contents) {
        return Layout.MINIMUM_DISK_SIZE + DataPartition.sizeFor(contents.models());
    }

    /** Refuses what this image could not act on. */
    public static void require(FlashContents contents, DiskImage image) throws IOException {
        var zone = contents.settings().get(Setting.TIME_ZONE).orElse("UTC");
        if (!zone.matches("UTC|Etc/.*")
                && !DiskImage.readText(image.file(), "/usr/share/zoneinfo/zone.tab")
                        .matches("(?s).*\t" + Pattern.quote(zone) + "\\s.*")) {
            throw new BadInput(
                    "the image does not have the old time zone name " + zone,
                    "give the zone's present name, such as America/New_York");
        }
        var known = image.esp().require("/setup/README.txt").text();
        for (var newer : List.of(Setting.POWER_MODE, Setting.UPDATE_LOGIN)) {
            // An image that does not know the setting would leave its file on the ESP, and the update login is a
            // secret.
            if (contents.settings().get(newer).isPresent() && !known.contains(newer.file())) {
                throw new BadInput(
                        "the image is too old to know " + newer.key(), "flash a newer one, or leave the key out");
            }
        }
        for (var model : contents.models()) {
            DiskImage.requireLoads(image.file(), model);
        }
    }
}
