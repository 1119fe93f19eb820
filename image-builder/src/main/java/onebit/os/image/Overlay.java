package onebit.os.image;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.BadInput;
import onebit.os.base.Hashable;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.board.Board;
import onebit.os.definition.Definition;
import onebit.os.store.CacheKey;
import onebit.os.store.FileStamp;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;

/** A folder of files to lay over the root at {@code mountPoint}, as it was read. */
record Overlay(Path folder, String mountPoint, Tree files) implements Hashable {
    private static final long REMEMBER_HASH_FROM = 1 << 20;
    private static final int MAX_ENTRIES = 200_000;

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
        for (var entry : definition.image().overlays()) {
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

    /** Throws if this folder is inside an overlay, from where it would be packed into the image. */
    static void requireOutside(Path folder, String what, Definition definition) throws IOException {
        // The canonical path also resolves the symlinks of a folder that is not there yet.
        var path = folder.toFile().getCanonicalFile().toPath();
        for (var entry : definition.image().overlays()) {
            var overlay = definition.folder().resolve(entry.value());
            if (Files.isDirectory(overlay) && path.startsWith(overlay.toRealPath())) {
                throw entry.bad(
                        "the %s %s is inside the overlay %s".formatted(what, folder, entry.value()),
                        "move the overlay's files to a folder of their own, or name another " + what);
            }
        }
    }

    private static Overlay read(Path folder, String mountPoint, Store store) throws IOException {
        // Check the number of entries first, since counting is far quicker than reading.
        try (var entries = Files.walk(folder.toRealPath())) {
            if (entries.filter(path -> !path.toString().contains("/.git/"))
                    .skip(MAX_ENTRIES)
                    .findAny()
                    .isPresent()) {
                throw new BadInput(
                        "the overlay %s has more than %,d files and folders".formatted(folder, MAX_ENTRIES),
                        "pack them into an archive or a file system image");
            }
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
        return new Overlay(folder, mountPoint, HostFolder.read(folder, file -> content(file, store)));
    }

    // Cache large files' hashes, since hashing a model of many gigabytes would be most of a build. The key includes the
    // ctime, which no program can set back.
    private static Content content(Path file, Store store) throws IOException {
        long size = Files.size(file);
        if (size < REMEMBER_HASH_FROM) {
            return Content.of(file);
        }
        var key = CacheKey.of("hashes", Store.class, file, FileStamp.of(file));
        var hex = store.blob(key, out -> out.write(Sha256.of(file).hex().getBytes(US_ASCII)))
                .bytes();
        return Content.of(file, size, new Sha256(new String(hex, US_ASCII)));
    }

    /** Leaves out the folder's path, so that a moved checkout keeps its cache. */
    @Override
    public Object hashedParts() {
        return List.of(mountPoint, files);
    }
}
