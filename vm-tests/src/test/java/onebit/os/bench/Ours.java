package onebit.os.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import onebit.os.base.Io;
import onebit.os.base.Json;
import onebit.os.base.Places;
import onebit.os.base.Sha256;
import onebit.os.debian.Tools;
import onebit.os.definition.Definition;
import onebit.os.definition.EngineKind;
import onebit.os.format.erofs.CompressionLevel;
import onebit.os.pins.LockFile;
import onebit.os.testing.Shared;

/** A project with a cache of its own, driven through the launcher. */
final class Ours {
    /** What a week's update might bring. */
    static final List<String> BUMPED = List.of(
            "libc6",
            "libc-bin",
            "libssl3t64",
            "openssl",
            "systemd",
            "libsystemd-shared",
            "curl",
            "libcurl4t64",
            "openssh-server",
            "nginx");

    final Path folder;
    final Path cache;
    final Path image;

    private final Path launcher;

    Ours(Path folder, Path cache) throws IOException {
        this(Places.home().resolve("1bit-os"), folder, cache);
    }

    /** With another version of the program. */
    Ours(Path launcher, Path folder, Path cache) throws IOException {
        this.launcher = launcher;
        this.folder = Files.createDirectories(folder);
        this.cache = cache;
        this.image = folder.resolve("out/1bit-os.raw");
        time("init", ".");
        define(List.of());
        Shared.write(folder.resolve("site/etc/motd"), "0\n");
        Shared.cacheWithDownloads(cache);
    }

    void define(List<String> packages) throws IOException {
        Shared.write(
                folder.resolve(Definition.FILE_NAME),
                "[image]\noverlays = [\"site\"]\npackages = " + Json.MAPPER.writeValueAsString(packages));
    }

    ProcessBuilder command(Object... arguments) {
        var words = Stream.concat(Stream.of(launcher), Stream.of(arguments))
                .map(Object::toString)
                .toList();
        var builder = new ProcessBuilder(words).directory(folder.toFile());
        builder.environment().putAll(Map.of("ONEBIT_OS_CACHE", cache.toString(), "ONEBIT_OS_KEYS", folder + "-keys"));
        return builder;
    }

    double time(Object... arguments) throws IOException {
        return Result.time(command(arguments));
    }

    /** Returns the release's folder. */
    Path release(String version) throws IOException {
        time("keys");
        buildForRelease(version);
        publish();
        return folder.resolve("releases/1bit-os_stock_" + version);
    }

    void buildForRelease(String version) throws IOException {
        time("build", "--version", version, "--compression", CompressionLevel.BEST);
    }

    double publish() throws IOException {
        return time("release", "--to", "releases", "--move-to", "none");
    }

    /** Writes what bmaptool needs beside the image, as `map`. */
    void writeBlockMap() throws IOException {
        Result.time(RootSandbox.ofPeers(image.getParent()).command("bmaptool", "create", "-o", "map", "1bit-os.raw"));
    }

    /** Against the index that the committed lock is from, so that nothing else moves. */
    double lock() throws IOException {
        return time("lock", "debian", "--as-of", Shared.AS_OF);
    }

    void forgetAllButDownloads() throws IOException {
        try (var kinds =
                Files.newDirectoryStream(cache, kind -> Files.isDirectory(kind) && !kind.endsWith("downloads"))) {
            for (var kind : kinds) {
                Io.deleteTree(kind);
            }
        }
        Io.deleteTree(folder.resolve("out"));
    }

    /** The archive has one version of each package, so ten are repacked with xz, each of their programs changed. */
    void bump(int run) throws IOException {
        var lock = LockFile.text(Shared.PROJECT.lock());
        for (var locked : Shared.PROJECT.imagePackages(EngineKind.STOCK)) {
            if (BUMPED.contains(locked.name())) {
                var work = Shared.STORE.scratchFolder();
                Files.copy(Shared.PACKAGES.file(locked), work.resolve("old.deb"));
                Shared.PACKAGES
                        .toolbox(Tools.PEER)
                        .sandbox()
                        .writable(work, "/work")
                        .run("bash", "-ec", """
                        cd /work; dpkg-deb -R old.deb p
                        find p -type f -print0 | while read -r -d '' f; do if [ "$(head -c 4 "$f" | tr -d '\\0')" = $'\\177ELF' ]; then echo %d >>"$f"; fi; done
                        dpkg-deb --root-owner-group -Zxz -b p new.deb""".formatted(run));
                var sha256 = Sha256.of(work.resolve("new.deb"));
                var file = Files.move(
                        work.resolve("new.deb"),
                        cache.resolve("downloads/" + sha256),
                        StandardCopyOption.REPLACE_EXISTING);
                var form = "size = %d, sha256 = \"%s\"";
                lock = lock.replace(
                        form.formatted(locked.size(), locked.sha256()), form.formatted(Files.size(file), sha256));
            }
        }
        Shared.write(folder.resolve(Definition.DEFAULT_LOCK), lock);
    }
}
