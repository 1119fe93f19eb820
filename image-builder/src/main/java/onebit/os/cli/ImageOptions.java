package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import onebit.os.base.OutputFolder;
import onebit.os.base.Progress;
import onebit.os.debian.Tools;
import onebit.os.image.DiskImage;
import onebit.os.image.ImageBuilder;
import onebit.os.store.Store;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** What the commands that boot an image share. */
final class ImageOptions {
    static final String SERIAL_LOG = "serial.log";

    @Parameters(
            arity = "0..1",
            paramLabel = "IMAGE",
            description = "The image (default: out/1bit-os.raw). It is copied, never changed.")
    Path image = Path.of("out", ImageBuilder.IMAGE_NAME);

    @Option(
            names = {"-o", "--output"},
            paramLabel = "DIR",
            description = "Where the serial log and any report go (default: the image's folder).")
    @Nullable
    Path output;

    @Mixin
    ProjectOptions source = new ProjectOptions();

    Path outputFolder() {
        return output != null ? output : image.resolveSibling("");
    }

    /** Checks only the partition table: whether the rest is sound is for the boot to show. */
    VmSpec checkedSpec() throws IOException {
        DiskImage.readTable(image);
        OutputFolder.requireWritable(outputFolder());
        return VmSpec.of(image, outputFolder().resolve(SERIAL_LOG));
    }

    Vm boot(VmSpec spec, Store store) throws IOException {
        var tools = source.toolbox(source.project(), Tools.VM, store);
        Progress.step("Booting " + image);
        return Vm.boot(store, tools, spec);
    }
}
