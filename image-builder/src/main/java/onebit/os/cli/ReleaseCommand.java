package onebit.os.cli;

import java.io.IOException;
import java.util.Optional;
import onebit.os.base.BadInput;
import onebit.os.channel.Channel;
import onebit.os.debian.Tools;
import onebit.os.definition.EngineKind;
import onebit.os.keys.SigningKeys;
import onebit.os.release.NewRelease;
import onebit.os.release.Publishing;
import onebit.os.release.ReleaseMaker;
import onebit.os.release.Site;
import onebit.os.release.notes.Notes;
import onebit.os.store.Store;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Sign an image, add it to a folder of releases or to the settings' targets, and point a channel at it.")
final class ReleaseCommand extends StoreCommand {
    @Parameters(arity = "0..1", paramLabel = "IMAGE", description = ImageForms.WITH_DEFAULT)
    String image = ImageForms.DEFAULT;

    @Mixin
    ImageForms forms = new ImageForms();

    @Mixin
    TargetOptions targets = new TargetOptions();

    @Option(
            names = "--channel",
            paramLabel = "CHANNEL",
            description = "Any name (default: weekly). stable needs a gate report or --waive.")
    String channelName = Channel.WEEKLY;

    @Option(
            names = "--allow-private-kernels",
            description = "With --to: everyone who can read the folder may have the private kernels.")
    boolean allowPrivateKernels;

    @Option(
            names = "--move-to",
            paramLabel = "URL",
            description = "Allow the image this update address, or none, although the release before has another.")
    Optional<String> moveTo = Optional.empty();

    @Mixin
    EvidenceOptions groundsOptions = new EvidenceOptions();

    @Mixin
    ProjectOptions source = new ProjectOptions();

    @Override
    void run(Store store) throws IOException {
        var channel = Channel.name(channelName);
        var evidence = groundsOptions.read(channel, Optional.empty());
        if (allowPrivateKernels && targets.folder.isEmpty()) {
            throw new BadInput(
                    "--allow-private-kernels goes with --to",
                    "in the settings, set private-kernels = true for each target that may have them");
        }
        var keys = SigningKeys.ofUser();
        var built = forms.open(image, store);
        var places = targets
                .open(
                        targets.settings.engine.or(() ->
                                Optional.of(EngineKind.named(built.manifest().engine()))),
                        keys)
                .stream()
                .map(one -> new Publishing(
                        one.target(),
                        new Publishing.Policy(
                                allowPrivateKernels || one.policy().privateKernels(), moveTo.or(one.policy()::moveTo)),
                        keys))
                .toList();
        var release = NewRelease.checked(built, places, channel, store);
        release.publish(evidence, () -> {
            var project = source.project();
            return release.make(
                    new ReleaseMaker(store, source.toolbox(project, Tools.RELEASE, store), keys),
                    new Notes(project, store, source.mirror()),
                    store.scratchFolder());
        });
        for (var place : places) {
            System.out.println(
                    place.target() instanceof Site site
                            ? site.folderOf(release.name())
                            : place.target().urlOf(release.name()));
        }
    }
}
