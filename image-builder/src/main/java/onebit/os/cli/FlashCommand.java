package onebit.os.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import onebit.os.api.PageAddress;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Progress;
import onebit.os.base.Text;
import onebit.os.debian.Tools;
import onebit.os.disk.BlockDevice;
import onebit.os.flash.FlashContents;
import onebit.os.flash.FlashFit;
import onebit.os.flash.FlashTarget;
import onebit.os.flash.Flasher;
import onebit.os.image.DiskImage;
import onebit.os.keys.SigningKeys;
import onebit.os.settings.BoxConfig;
import onebit.os.settings.SshKeys;
import onebit.os.store.Store;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(description = "Write an image to a disk or a file. With no arguments, list the removable disks.")
final class FlashCommand extends StoreCommand {
    private static final BufferedReader ANSWERS = new BufferedReader(new InputStreamReader(System.in, UTF_8));

    @Parameters(index = "0", arity = "0..1", paramLabel = "IMAGE", description = ImageForms.DESCRIPTION + ".")
    String source = "";

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "TARGET",
            description = "A whole disk, which is erased, or a file.")
    @Nullable
    Path targetPath;

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "A box.toml with the box's name, keys, network and models.")
    @Nullable
    Path configFile;

    @Mixin
    ImageForms forms = new ImageForms();

    @Option(names = "--sector-size", paramLabel = "BYTES", description = "For a file: 512 (the default) or 4096.")
    int sectorSize = 512;

    @Option(
            names = {"-y", "--yes"},
            description = "Ask nothing. Adds no SSH key that the config does not name.")
    boolean yes;

    @Mixin
    ProjectOptions tools = new ProjectOptions();

    @Override
    void run(Store store) throws IOException {
        if (targetPath == null) {
            listDisks();
            if (!source.isEmpty()) {
                throw new BadInput(
                        "no TARGET was given, and nothing was written",
                        "name a disk or a file: 1bit-os flash %s TARGET".formatted(Text.shellWord(source)));
            }
            return;
        }
        var config = FlashContents.of(configFile == null ? BoxConfig.NONE : BoxConfig.read(configFile));
        long neededSize = FlashFit.neededDiskSize(config);
        var target = FlashTarget.checked(targetPath, neededSize, sectorSize);
        var image = forms.open(source, store);
        FlashFit.require(config, image);
        if (!config.hasSshKeys() && !yes) {
            config = offerSshKeys(config);
        }
        var writing = new Flasher(store, image, target)
                .prepare(config, () -> tools.toolbox(tools.project(), Tools.DISK, store));
        // Check the target again: the user could have swapped USB sticks during a download or a prompt.
        target.requireUnchanged(FlashTarget.checked(targetPath, neededSize, sectorSize));
        Progress.step("Target: " + target.description());
        if (!yes
                && !target.isEmpty()
                && !confirm("Erase all of it and write %s %s?"
                        .formatted(image.manifest().name(), image.manifest().version()))) {
            throw new Failed("cancelled; nothing was written", "answer yes, or give --yes");
        }
        target.requireUnchanged(FlashTarget.checked(targetPath, neededSize, sectorSize));
        writing.run();
        printNextSteps(config, image);
    }

    private static void listDisks() throws IOException {
        var disks = BlockDevice.onHost().stream()
                .filter(disk -> disk.removable() && disk.kind().equals("disk") && disk.size() > 0)
                .toList();
        System.out.print(
                disks.isEmpty()
                        ? "There is no removable disk.\n"
                        : Text.columns(disks.stream().map(BlockDevice::row)));
    }

    private static FlashContents offerSshKeys(FlashContents config) throws IOException {
        var own = SshKeys.ofUser();
        if (own.isEmpty()
                || !confirm("No SSH key is set. Let these in as root?%s\n"
                        .formatted(Text.quote(
                                own.keySet().stream().map(Path::toString).toList())))) {
            return config;
        }
        return config.withSshKeys(own.values().stream().flatMap(List::stream).toList());
    }

    private static boolean confirm(String question) throws IOException {
        System.err.print(question + " [y/N] ");
        return Objects.toString(ANSWERS.readLine(), "").strip().matches("(?i)y(es)?");
    }

    private static void printNextSteps(FlashContents config, DiskImage image) {
        var secureBoot = image.esp().find(SigningKeys.CERTIFICATE_ON_ESP).isPresent()
                ? "Turn Secure Boot off, or enrol %s from this disk in its db."
                        .formatted(SigningKeys.CERTIFICATE_ON_ESP.substring(1))
                : "Turn Secure Boot off; this image is not signed for it.";
        var next = config.hasSshKeys()
                ? "Add a model with: 1bit-os box %s.local model add hf:OWNER/REPO:QUANT"
                        .formatted(config.hostName().orElse(image.manifest().name()))
                : "It has no SSH key, so `1bit-os box` cannot reach it; setup/README.txt on the disk says how to add one.";
        System.out.printf(
                """
                Written and verified. Before the first boot:
                  1. If the box has Windows with BitLocker, save its recovery key. These changes make Windows ask for it.
                  2. Open the firmware setup. %s
                  3. Set the VRAM share (UMA frame buffer size) to its minimum. Models use the shared memory.
                  4. Boot from USB.
                The box then shows its state on its screen, and at %s
                %s
                """,
                secureBoot,
                PageAddress.local(
                                config.usesTls() ? "https" : "http",
                                config.hostName().orElse(image.manifest().name()))
                        .url(),
                next);
    }
}
