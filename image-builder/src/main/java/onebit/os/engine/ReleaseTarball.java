package onebit.os.engine;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import onebit.os.base.Download;
import onebit.os.base.Failed;
import onebit.os.base.IoErrors;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.board.Board;
import onebit.os.definition.HrxSettings;
import onebit.os.format.Compression;
import onebit.os.format.Tar;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Meta;
import onebit.os.tree.Node;
import onebit.os.tree.PackedTree;
import onebit.os.tree.Tree;
import onebit.os.tree.TreePath;

/** The engine's tree out of one of its release tarballs. Its files go into the image unchanged. */
public record ReleaseTarball(HrxSettings.Release release, Path folder, Store store, boolean offline) {
    Tree unpack() throws IOException {
        var address = release.address().value();
        var key = CacheKey.of("engines", ReleaseTarball.class, release.sha256(), Board.BUILT_IN.gpuTarget());
        return PackedTree.read(store.folder(key, target -> {
            var file = isUrl(release) ? download(URI.create(address)) : local(release, folder);
            var files = engineIn(read(file));
            EngineTree.check(files, address);
            PackedTree.write(files, target);
        }));
    }

    /** Reads the whole tarball, not only the engine's folder. */
    public Tree read(Path file) throws IOException {
        var address = release.address();
        try (var packer = new PackedTree.Packer(store.scratchFolder(), _ -> false);
                var in = Compression.open(address.value(), Files.newInputStream(file))) {
            return Tar.read(in, packer::add).tree();
        } catch (IOException e) {
            if (IoErrors.isDiskFull(e)) {
                throw e;
            }
            throw address.bad(
                    "%s cannot be read as a tarball: %s".formatted(address.value(), IoErrors.reason(e)),
                    "check the file and its name's ending");
        }
    }

    private Tree engineIn(Tree all) {
        var top = all.files().keySet().stream()
                .filter(path -> TreePath.name(path).equals("1bit"))
                .map(TreePath::parent)
                .filter(path -> all.nodes().containsKey(TreePath.of(path + EngineTree.BIN)))
                .findFirst()
                .orElseThrow(() -> release.address()
                        .bad(
                                "the tarball has no `1bit` program with hrx/llama/bin beside it",
                                "name a release's lemonade-onebit or 1bit-engine tarball"));
        // Reset owners and modes, since the packer's user id means nothing on a box.
        return all.moved(top, TreePath.ROOT)
                .edit()
                // Another back end, which a box never starts and which needs all of ROCm.
                .remove("/ds4")
                .replaceAll((_, node) -> node.withMeta(
                        switch (node) {
                            case Node.Folder _ -> Meta.FOLDER;
                            case Node.Symlink _ -> Meta.LINK;
                            default -> node.meta().executable() ? Meta.PROGRAM : Meta.FILE;
                        }))
                .build();
    }

    static boolean isUrl(HrxSettings.Release release) {
        return release.address().value().contains("://");
    }

    /** The file that a release without a URL names, if it is the right one. */
    static Path local(HrxSettings.Release release, Path folder) throws IOException {
        var file = folder.resolve(release.address().value());
        if (!Files.isRegularFile(file)) {
            throw release.address()
                    .bad("there is no file " + file, "give the tarball's path relative to the definition");
        }
        var found = Sha256.of(file);
        if (!found.equals(release.sha256())) {
            throw release.address()
                    .bad(
                            "%s has SHA-256 %s, but the definition says %s".formatted(file, found, release.sha256()),
                            "get the file again, or correct sha256");
        }
        return file;
    }

    private Path download(URI address) throws IOException {
        var download = new Download("the engine's tarball", Download.UNKNOWN_SIZE, release.sha256(), List.of(address));
        var file = store.download(release.sha256());
        if (offline && !download.isAt(file)) {
            throw new Failed("--offline, and the cache lacks " + address, "run the command once without --offline");
        }
        try {
            Progress.step("Downloading " + address);
            download.saveTo(file, Progress.Meter.NONE);
            return file;
        } catch (Failed e) {
            throw new Failed(
                    e.problem(),
                    "check tarball and sha256 at " + release.address().where(),
                    e);
        }
    }
}
