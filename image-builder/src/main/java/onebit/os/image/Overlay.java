package onebit.os.image;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.board.Board;
import onebit.os.definition.Definition;
import onebit.os.store.FileStamp;
import onebit.os.store.Key;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;

/** A folder of files to lay over the root at {@code mountPoint}, as it was read. */
record Overlay(Path folder, String mountPoint, Tree files) {
    private static final long REMEMBER_HASH_FROM = 1 << 20;

    /** The built-in overlays, then the definition's, in the order in which they are laid. */
    static List<Overlay> readAll(Definition definition, Store store) throws IOException {
        var overlays = new ArrayList<Overlay>();
        try (var concerns = Files.list(Places.home().resolve("overlays"))) {
            for (var folder : concerns.sorted().toList()) {
                overlays.add(read(folder, "/", store));
            }
        }
        overlays.add(read(Board.overlay(), "/", store));
        var systemd = Places.home().resolve("systemd");
        overlays.add(read(systemd.resolve("system"), "/usr/lib/systemd/system", store));
        for (var name : List.of("repart.d", "sysupdate.d", "sysusers.d", "tmpfiles.d")) {
            overlays.add(read(systemd.resolve(name), "/usr/lib/" + name, store));
        }
        for (var entry : definition.overlays()) {
            var folder = definition.folder().resolve(entry.value());
            if (!Files.isDirectory(folder)) {
                throw entry.bad(
                        "the overlay %s is not a folder".formatted(folder),
                        "make it, or correct the path, which is relative to the definition");
            }
            overlays.add(read(folder, "/", store));
        }
        return overlays;
    }

    private static Overlay read(Path folder, String mountPoint, Store store) throws IOException {
        return new Overlay(folder, mountPoint, HostFolder.read(folder, file -> content(file, store)));
    }

    // Hashing a model of many gigabytes would be most of a build. No program can set a file's ctime back.
    private static Content content(Path file, Store store) throws IOException {
        long size = Files.size(file);
        if (size < REMEMBER_HASH_FROM) {
            return Content.of(file);
        }
        var key = Key.of("hashes", Store.class, file, FileStamp.of(file));
        var hex = store.blob(key, out -> out.write(Sha256.of(file).hex().getBytes(US_ASCII)))
                .bytes();
        return Content.of(file, size, new Sha256(new String(hex, US_ASCII)));
    }

    /** Without the folder's path, so that a moved checkout keeps its cache. */
    @Override
    public String toString() {
        return mountPoint + files;
    }
}
