package onebit.os.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import onebit.os.base.Places;
import onebit.os.base.Region;
import onebit.os.debian.Mirror;
import onebit.os.debian.Packages;
import onebit.os.debian.Tools;
import onebit.os.image.Project;
import onebit.os.sandbox.Sandbox;
import onebit.os.store.Store;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.Uncheck;

/** The user's cache and the built-in project, so that all tests share one set of downloads and tools. */
public final class Shared {
    public static final Store STORE = Store.open(Places.cache());
    public static final Project PROJECT = Project.read(Project.builtInFile());
    public static final Mirror MIRROR = Uncheck.get(() -> Mirror.choose(Optional.empty(), false));
    public static final Packages PACKAGES = PROJECT.packages(STORE, MIRROR);
    public static final Instant DATE = Instant.parse("2026-10-30T08:08:02Z");

    /** A day on which the mirror's index was valid, if that is still the lock's. */
    public static final LocalDate AS_OF =
            LocalDate.ofInstant(PROJECT.lock().date(), ZoneOffset.UTC).plusDays(2);

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> IOUtils.closeQuietly(STORE)));
    }

    private Shared() {}

    /** Runs a shell script among the locked reference tools, in {@code folder}, and expects it to succeed. */
    public static String judge(Path folder, String script) throws IOException {
        var result = attempt(folder, script);
        assertThat(result.status()).as("%s%n%s", script, result.output()).isZero();
        return result.output();
    }

    public static Sandbox.Result attempt(Path folder, String script) throws IOException {
        return PACKAGES.toolbox(Tools.CHECKS)
                .sandbox()
                .writable(folder, "/work")
                .attempt(List.of("dash", "-ec", "cd /work\n" + script));
    }

    /** Opens a new or existing file for a format's writer or reader. */
    public static <T> T withRegion(Path file, IOFunction<Region, T> work) throws IOException {
        try (var channel =
                FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            return work.apply(Region.of(channel));
        }
    }

    /** Writes a text file, making its folders. */
    public static Path write(Path file, String text) throws IOException {
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    /** Makes a cache that has only what this one has downloaded of the lock. */
    public static Path cacheWithDownloads(Path folder) throws IOException {
        var downloads = Files.createDirectories(folder.resolve("downloads"));
        for (var locked : PROJECT.lock().packages()) {
            var own = downloads.resolve(locked.sha256().hex());
            if (Files.exists(PACKAGES.file(locked)) && !Files.exists(own)) {
                Files.copy(PACKAGES.file(locked), own);
            }
        }
        return folder;
    }
}
