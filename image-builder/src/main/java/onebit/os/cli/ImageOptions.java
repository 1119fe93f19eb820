package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import onebit.os.base.OutputFolder;
import onebit.os.base.Progress;
import onebit.os.crypto.Checksums;
import onebit.os.debian.Tools;
import onebit.os.image.DiskImage;
import onebit.os.image.ImageSource;
import onebit.os.store.Store;
import onebit.os.vm.Vm;
import onebit.os.vm.VmSpec;
import org.apache.commons.io.FilenameUtils;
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
            description = ImageForms.WITH_DEFAULT + " It is copied, never changed.")
    String image = ImageForms.DEFAULT;

    @Mixin
    ImageForms forms = new ImageForms();

    @Option(
            names = {"-o", "--output"},
            paramLabel = "DIR",
            description = "Where the serial log and any report go (default: the image's folder, or out for a release).")
    @Nullable
    Path output;

    @Mixin
    ProjectOptions source = new ProjectOptions();

    /** Where logs and reports go. A release never changes, so the default is never a release's folder. */
    Path outputFolder() {
        if (output != null) {
            return output;
        }
        var folder = Files.isDirectory(Path.of(image))
                ? Path.of(image)
                : Path.of(image).resolveSibling("");
        boolean published = ImageSource.isAddress(image)
                || Files.exists(folder.resolve(Checksums.SIGNATURE))
                || ImageSource.isChannelFile(FilenameUtils.getName(image));
        return published ? Path.of("out") : folder;
    }

    /** Checks only the partition table. Booting the image shows whether the rest is valid. */
    VmSpec checkedSpec(Store store) throws IOException {
        var file = forms.rawFile(image, store);
        DiskImage.readTable(file);
        OutputFolder.requireWritable(outputFolder());
        return VmSpec.of(file, outputFolder().resolve(SERIAL_LOG));
    }

    Vm boot(VmSpec spec, Store store) throws IOException {
        var tools = source.toolbox(source.project(), Tools.VM, store);
        Progress.step("Booting " + image);
        return Vm.boot(store, tools, spec);
    }
}
