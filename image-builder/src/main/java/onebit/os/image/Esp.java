package onebit.os.image;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Io;
import onebit.os.base.Sha256;
import onebit.os.disk.Layout;
import onebit.os.format.Uki;
import onebit.os.format.Verity;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;

/** The EFI system partition's files: systemd-boot, and this version's UKI. */
final class Esp {
    private static final String SYSTEMD_EFI = "/usr/lib/systemd/boot/efi/";
    private static final int MAX_COMMAND_LINE = 2047;

    // No "default": it would choose an entry even when its boot tries are spent.
    private static final String LOADER_SETTINGS = """
            timeout 0
            editor no
            """;

    private Esp() {}

    static Tree holding(Content uki, Tree root, ImageIdentity identity) {
        var loader = Signing.loaderIn(root);
        return Tree.builder()
                .file("/EFI/BOOT/BOOTX64.EFI", loader)
                .file("/EFI/systemd/systemd-bootx64.efi", loader)
                .file(ukiPath(identity.name(), identity.version()), uki)
                .file("/loader/loader.conf", LOADER_SETTINGS)
                .file(
                        "/setup/README.txt",
                        Io.resource(Esp.class, "setup-readme.txt").replace("\n", "\r\n"))
                .build();
    }

    static String ukiPath(String name, String version) {
        return "/EFI/Linux/%s_%s.efi".formatted(name, version);
    }

    static byte[] uki(Inputs inputs, Tree root, LinuxKernel kernel, Verity verity) throws IOException {
        return Uki.assemble(
                root.require(SYSTEMD_EFI + "linuxx64.efi.stub").bytes(),
                root.require(Root.OS_RELEASE).text(),
                commandLine(inputs, verity),
                kernel.version(),
                kernel.microcode().bytes(),
                kernel.initrd().bytes(),
                kernel.vmlinuz().bytes());
    }

    static void requireCommandLineFits(Inputs inputs) {
        int length = commandLine(inputs, new Verity(Sha256.of(new byte[0]), Layout.ROOT_SLOT_SIZE / Verity.BLOCK, 0))
                .length();
        if (length > MAX_COMMAND_LINE) {
            throw new BadInput(
                    "the kernel's command line would have %d characters, and the kernel reads %d"
                            .formatted(length, MAX_COMMAND_LINE),
                    "shorten `cmdline` in the definition");
        }
    }

    private static String commandLine(Inputs inputs, Verity verity) {
        var root = List.of(
                "roothash=" + verity.rootHash(),
                "1bit.root-blocks=" + verity.dataBlocks(),
                "1bit.root-version=" + inputs.identity().version());
        return Stream.of(
                        root,
                        BasePackageSet.SET.cmdline(),
                        inputs.definition().image().cmdline())
                .flatMap(List::stream)
                .collect(joining(" "));
    }
}
