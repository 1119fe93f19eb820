package onebit.os.flash;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import onebit.os.base.Region;
import onebit.os.disk.Layout;
import onebit.os.format.Gpt;
import onebit.os.format.fat.FatWriter;
import onebit.os.image.DiskImage;
import onebit.os.image.PartitionTables;
import onebit.os.sandbox.Toolbox;
import onebit.os.settings.SettingsFiles;
import onebit.os.store.Store;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.function.IOSupplier;

/**
 * Writes an image to a disk. It writes all that the image uses and nothing else, reads that back, and only then writes
 * the partition table, so a disk that was pulled out early has no table at all.
 */
public record Flasher(Store store, DiskImage image, FlashTarget target) {
    /** How much to erase at both ends of a disk or partition, where tools look for file system and RAID signatures. */
    private static final long SIGNATURES = Layout.MIB;

    /** Does all that can fail without touching the target, and returns the action that writes it. */
    public IORunnable prepare(FlashContents contents, IOSupplier<Toolbox> dataTools) throws IOException {
        if (Files.exists(target.path()) && Files.isSameFile(target.path(), image.file())) {
            throw FlashTarget.refusal(target.path(), "it is the image itself", "name the disk");
        }
        var work = store.scratchFolder();
        var data = contents.models().isEmpty()
                ? Optional.<DataPartition>empty()
                : Optional.of(new DataPartition(
                        dataTools.get(),
                        contents.fetchModels(store),
                        contents.options(),
                        contents.roles(),
                        image.engine(),
                        work));
        var table = PartitionTables.forDisk(
                image.manifest().version(), image.rootSize(), target.size(), target.sectorSize(), data.isPresent());
        var verity = image.verifyRoot(work.resolve("verity"));
        var pieces = List.of(
                new DiskWriter.Piece(
                        Layout.ESP_OFFSET, work.resolve("esp"), 0, writeEsp(contents, work.resolve("esp"))),
                new DiskWriter.Piece(Layout.VERITY_OFFSET, work.resolve("verity"), 0, verity.size()),
                new DiskWriter.Piece(
                        Layout.ROOT_OFFSET,
                        image.file(),
                        DiskImage.first(image.table(), Layout.ROOT_TYPE).offset(),
                        image.rootSize()));
        return () -> write(pieces, data, table);
    }

    private void write(List<DiskWriter.Piece> pieces, Optional<DataPartition> data, Gpt table) throws IOException {
        try (var writer = new DiskWriter(target)) {
            try (var _ = claim()) {
                eraseSignatures(writer);
                writer.writeAndVerify(pieces);
            }
            if (data.isPresent()) {
                // mke2fs claims the disk for itself.
                data.orElseThrow().writeTo(target, table.partitions().getLast());
            }
            try (var _ = claim()) {
                writer.writeTable(table);
            }
        }
    }

    private Closeable claim() {
        return target.isDisk() ? DiskClaim.of(target.path()) : () -> {};
    }

    private void eraseSignatures(DiskWriter writer) throws IOException {
        var full = PartitionTables.forDisk("", 0, target.size(), target.sectorSize(), true);
        // The old partition tables go first. The first write gives a new file its full size, so that a retry finds it
        // large enough.
        writer.erase(target.size() - SIGNATURES, SIGNATURES);
        writer.erase(0, SIGNATURES);
        for (var partition : full.partitions()) {
            writer.erase(partition.offset(), SIGNATURES);
            writer.erase(partition.end() - SIGNATURES, SIGNATURES);
        }
    }

    private long writeEsp(FlashContents contents, Path file) throws IOException {
        // The source may be a disk that has booted, and its identity is not for another box.
        var files = image.esp().edit().remove("/1bit/machine-id");
        SettingsFiles.of(contents.settings()).forEach((name, text) -> files.file("/setup/" + name + ".txt", text));
        try (var channel = FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
            return FatWriter.write(
                    files.build(),
                    PartitionTables.espVolume(UUID.randomUUID(), target.sectorSize(), Instant.now()),
                    Region.of(channel));
        }
    }
}
