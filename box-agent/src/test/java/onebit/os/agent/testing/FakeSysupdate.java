package onebit.os.agent.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import onebit.os.agent.boot.BootEntries;
import onebit.os.agent.update.Sysupdate;
import onebit.os.channel.ReleaseName;

/**
 * Does what systemd-sysupdate does with the files in systemd/sysupdate.d. It checks no hash, and like the real one it
 * does not start on a slot that it has left half written.
 */
public final class FakeSysupdate implements Sysupdate {
    /** Unless empty, each run ends with this error in the middle of the root. */
    public volatile String error = "";

    private final TestBox box;

    FakeSysupdate(TestBox box) {
        this.box = box;
    }

    @Override
    public void install(String version) throws IOException {
        var disk = FakePartitionTables.BOOT_DISK;
        var tables = box.partitionTables;
        var slot = tables.slotOf(disk, box.image.version()).other();
        if (tables.read(disk).get(slot.root - 1).label().startsWith("partial")) {
            throw new IOException("the slot is half written");
        }
        tables.nameSlot(disk, slot, "partial", "partial");
        copy(version, "verity", tables.device(disk, slot.verity));
        if (!error.isEmpty()) {
            throw new IOException(error);
        }
        copy(version, "root", tables.device(disk, slot.root));
        var uki = "%s/%s_%s+2-0.efi".formatted(BootEntries.FOLDER, box.image.name(), version);
        var temporary = BootEntries.FOLDER + "/.#" + UUID.randomUUID();
        copy(version, "efi", temporary);
        tables.nameSlot(disk, slot, version);
        // A rename on FAT first makes an empty file of the new name.
        box.power.step("start the UKI's rename");
        box.write(uki, "");
        box.power.step("end the UKI's rename");
        Files.move(box.path(temporary), box.path(uki), StandardCopyOption.REPLACE_EXISTING);
    }

    private void copy(String version, String part, String target) throws IOException {
        box.power.step("sysupdate writes the " + part);
        var name = new ReleaseName(box.image.name(), box.image.engine(), version).file(part);
        Files.copy(
                box.path("/var/lib/1bit/update/verified/" + name),
                box.path(target),
                StandardCopyOption.REPLACE_EXISTING);
    }
}
