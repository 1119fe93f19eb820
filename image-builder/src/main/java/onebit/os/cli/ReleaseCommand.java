package onebit.os.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import onebit.os.base.BadInput;
import onebit.os.debian.Tools;
import onebit.os.image.DiskImage;
import onebit.os.image.ImageBuilder;
import onebit.os.image.Keys;
import onebit.os.release.ReleaseMaker;
import onebit.os.release.Site;
import onebit.os.store.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Add an image to a folder of releases, signed, and point a channel at it. Serve that folder at the update address.")
final class ReleaseCommand extends StoreCommand {
    enum ChannelName {
        WEEKLY,
        STABLE
    }

    @Parameters(arity = "0..1", paramLabel = "IMAGE", description = "The image (default: out/1bit-os.raw).")
    Path image = Path.of("out", ImageBuilder.IMAGE_NAME);

    @Option(names = "--to", required = true, paramLabel = "DIR", description = "The folder of releases.")
    Path site = Path.of("");

    @Option(
            names = "--channel",
            paramLabel = "CHANNEL",
            description = "weekly (the default), or stable with a gate report or --waive.")
    ChannelName channel = ChannelName.WEEKLY;

    @Option(
            names = "--allow-private-kernels",
            description = "Everyone who can read this folder may have the private kernels.")
    boolean allowPrivateKernels;

    @Mixin
    GroundsOptions grounds = new GroundsOptions();

    @Mixin
    ProjectOptions source = new ProjectOptions();

    @Override
    void run(Store store) throws IOException {
        if (channel == ChannelName.WEEKLY && (grounds.waiver.isPresent() || grounds.report.isPresent())) {
            throw new BadInput(
                    "--waive and --report are for the stable channel", "add --channel stable, or leave them out");
        }
        var keys = Keys.ofUser();
        var built = DiskImage.read(image);
        if (built.manifest().privateKernels() && !allowPrivateKernels) {
            throw new BadInput(
                    image + " holds private kernels", "if the folder is not public, give --allow-private-kernels");
        }
        System.out.println(new Site(site)
                .publish(
                        built,
                        channel.name().toLowerCase(Locale.ROOT),
                        grounds.read(),
                        keys,
                        () -> new ReleaseMaker(store, source.toolbox(source.project(), Tools.RELEASE, store), keys)));
    }
}
