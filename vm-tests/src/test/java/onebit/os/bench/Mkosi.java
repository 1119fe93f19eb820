package onebit.os.bench;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import onebit.os.base.Progress;
import onebit.os.debian.Packages;
import onebit.os.definition.EngineKind;
import onebit.os.disk.Layout;
import onebit.os.format.Gpt;
import onebit.os.format.erofs.ErofsReader;
import onebit.os.gguf.ProbeModel;
import onebit.os.image.BasePackageSet;
import onebit.os.image.DiskImage;
import onebit.os.image.runtime.BoxRuntime;
import onebit.os.pins.LockedPackage;
import onebit.os.testing.Shared;
import onebit.os.toml.Located;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** Debian's mkosi from the lock, set up to make the same image as ours, and run as the real root. */
final class Mkosi {
    @SuppressWarnings("InlineFormatString") // It reads better as the file that it is.
    private static final String SETTINGS = """
            [Distribution]
            Distribution=debian
            Release=%s
            [Output]
            Format=disk
            Output=peer
            [Build]
            CacheDirectory=cache
            PackageCacheDirectory=downloads
            WorkspaceDirectory=/work/space
            BuildSources=
            [Content]
            Bootable=yes
            Bootloader=systemd-boot
            UnifiedKernelImages=unsigned
            WithDocs=no
            KernelInitrdModules=%s
            KernelCommandLine=console=ttyS0,115200 loglevel=4 systemd.volatile=overlay systemd.firstboot=no
            KernelModules=%s
            RemoveFiles=%s
            Packages=%s
            """;

    final Path folder;
    final Path image;

    Mkosi(Path folder, Path ourImage) throws IOException {
        this.folder = folder;
        this.image = folder.resolve("peer.raw");
        var ours = DiskImage.readRoot(ourImage);
        var locked = Shared.PROJECT.imagePackages(EngineKind.STOCK);
        var modules = ours.below("/usr/lib/modules").keySet().stream()
                .filter(path -> path.endsWith(".ko"))
                .map(path -> TreePath.name(path).replace(".ko", ""));
        // mkosi leaves documents and modules out by its own settings.
        var dropped = Packages.merged(Shared.PACKAGES.unpackAll(locked)).nodes().keySet().stream()
                .filter(path -> path.matches("/usr/(?!lib/modules|share/doc/).*")
                        && !ours.nodes().containsKey(path))
                .filter(path -> ours.nodes().containsKey(TreePath.parent(path)) && path.matches("[\\w./+@-]+"));
        var request = Shared.PROJECT.lock().request();
        var files = Tree.builder()
                .file(
                        "/mkosi.conf",
                        SETTINGS.formatted(
                                request.suite(),
                                String.join(" ", Located.values(BasePackageSet.SET.initrdModules())),
                                modules.collect(joining(" ")),
                                dropped.collect(joining(" ")),
                                locked.stream().map(LockedPackage::name).collect(joining(" "))))
                .file("/mkosi.sandbox/etc/apt/sources.list.d/mkosi.sources", """
                        Types: deb
                        URIs: %s
                        Suites: %s
                        Components: %s
                        Check-Valid-Until: no
                        Signed-By: /usr/share/keyrings/debian-archive-keyring.pgp
                        """.formatted(
                        Shared.MIRROR.sources("", Shared.PROJECT.lock().date()).getFirst(),
                        request.suite(),
                        String.join(" ", request.components())))
                .file(
                        "/mkosi.repart/1-esp.conf",
                        "[Partition]\nType=esp\nFormat=vfat\nCopyFiles=/boot:/\nCopyFiles=/efi:/\nSizeMinBytes=512M\nSizeMaxBytes=512M\n")
                .file("/mkosi.repart/2-root.conf", """
                        [Partition]
                        Type=root
                        Format=erofs
                        Compression=zstd
                        CompressionLevel=3
                        CopyFiles=/
                        ExcludeFiles=/boot/
                        Verity=data
                        VerityMatchKey=root
                        Minimize=best
                        """)
                .file(
                        "/mkosi.repart/3-verity.conf",
                        "[Partition]\nType=root-verity\nVerity=hash\nVerityMatchKey=root\nMinimize=best\n")
                .file("/mkosi.extra" + ProbeModel.PATH, Content.of(ProbeModel.gguf()))
                .file("/mkosi.extra/etc/motd", "0\n")
                .file("/mkosi.extra/etc/systemd/network/wired.network", "[Match]\nType=ether\n[Network]\nDHCP=yes\n")
                .file("/mkosi.extra/etc/systemd/system/serve.service", """
                        [Service]
                        Environment=GGML_DISABLE_VULKAN=1 VK_LOADER_DRIVERS_DISABLE=*
                        ExecStart=llama-server --no-webui --offline -m %s --host 0.0.0.0 --port 8000
                        [Install]
                        WantedBy=multi-user.target
                        """.formatted(ProbeModel.PATH))
                .file(
                        "/mkosi.extra/etc/systemd/system-preset/00-peer.preset",
                        "enable serve.service\nenable systemd-networkd.service\ndisable iwd.service\n")
                .folder("/space");
        DiskImage.withRoot(ourImage, root -> {
            // mkosi gets the box's Java ready-made, so only our side pays for making it.
            files.overlay(root.moved(BoxRuntime.HOME, "/mkosi.extra" + BoxRuntime.HOME));
            HostFolder.write(files.build(), Files.createDirectories(folder));
            return folder;
        });
        Progress.step("Having mkosi download its packages");
        Result.time(RootSandbox.ofPeers(folder).command("mkosi", "--force", "--incremental=yes", "build"));
    }

    double build(String... options) throws IOException {
        return Result.time(RootSandbox.ofPeers(folder)
                .command(Stream.of(
                                List.of("mkosi", "--force", "--cache-only=metadata"),
                                List.of(options),
                                List.of("build"))
                        .flatMap(List::stream)
                        .toArray(String[]::new)));
    }

    long rootSize() throws IOException {
        return Shared.withRegion(
                image,
                disk -> new ErofsReader(disk.at(DiskImage.first(Gpt.read(disk), Layout.ROOT_TYPE)
                                .offset()))
                        .size());
    }
}
