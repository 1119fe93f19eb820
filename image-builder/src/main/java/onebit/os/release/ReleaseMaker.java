package onebit.os.release;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import onebit.os.base.BadInput;
import onebit.os.base.Progress;
import onebit.os.base.Workers;
import onebit.os.channel.ReleaseName;
import onebit.os.crypto.Checksums;
import onebit.os.crypto.OpenPgp;
import onebit.os.image.DiskImage;
import onebit.os.image.report.ManifestAndSbom;
import onebit.os.keys.SigningKeys;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;
import org.apache.commons.io.function.IOSupplier;

/** Splits an image into the files of a release, and signs their checksums. */
public record ReleaseMaker(Store store, Toolbox tools, SigningKeys keys) {
    /** zstd cannot make a patch between larger files. */
    private static final long MAX_PATCHED_SIZE = (2L << 30) - 1;

    /** Refuses, before any work, an image that boxes could not update from. */
    public static void requireReleasable(DiskImage image, SigningKeys keys) throws IOException {
        if (image.manifest().trial()) {
            throw new BadInput(
                    image.file() + " was built with --source, from sources that are not pinned",
                    "build it without --source");
        }
        var key = keys.releaseKey();
        var trusted =
                DiskImage.readFile(image.file(), SigningKeys.KEYRING_IN_IMAGE).orElse(new byte[0]);
        if (trusted.length == 0 || !OpenPgp.verifies(trusted, OpenPgp.sign(trusted, key), trusted)) {
            throw new BadInput(
                    "%s does not trust the release key in %s, so a box that ran it could never update"
                            .formatted(image.file(), keys.folder()),
                    "build it again, now that the keys are there");
        }
    }

    /** Adds to a folder that may hold the notes, and signs all that is in it. */
    public void make(DiskImage image, List<EarlierReleases.Fetched> earlier, Path folder) throws IOException {
        var name = ReleaseName.of(image.manifest());
        Progress.step("Making the release " + name);
        image.copyRoot(folder.resolve(name.file("root")), folder.resolve(name.file("verity")));
        Files.write(folder.resolve(name.file("efi")), image.uki().bytes());
        var manifestAndSbom = ManifestAndSbom.of(image, store);
        Files.write(
                folder.resolve(name.file(ReleaseName.MANIFEST)),
                manifestAndSbom.manifest().bytes());
        Files.write(
                folder.resolve(name.file(ReleaseName.SBOM)),
                manifestAndSbom.sbom().bytes());

        var sandbox = tools.sandbox().writable(folder, "/release");
        var jobs = new ArrayList<IOSupplier<String>>();
        jobs.add(() -> sandbox.readOnly(image.file(), "/image")
                .run("zstd", "-q", "-9", "/image", "-o", "/release/" + name.file(ReleaseName.DISK)));
        for (var old : earlier) {
            for (var part : ReleaseName.PARTS) {
                var from = old.file(part);
                if (Math.max(Files.size(from), Files.size(folder.resolve(name.file(part)))) <= MAX_PATCHED_SIZE) {
                    jobs.add(() -> sandbox.readOnly(from, "/old")
                            .run(
                                    "zstd",
                                    "-q",
                                    "-9",
                                    "--long=31",
                                    "--patch-from=/old",
                                    "/release/" + name.file(part),
                                    "-o",
                                    "/release/" + name.patch(part, old.name().version())));
                }
            }
        }
        // Only two jobs run at once, since making a patch holds both roots in memory.
        new Workers(2).map(jobs, IOSupplier::get);

        var sums = Checksums.of(folder).text().getBytes(UTF_8);
        Files.write(folder.resolve(Checksums.NAME), sums);
        Files.write(folder.resolve(Checksums.SIGNATURE), OpenPgp.sign(sums, keys.releaseKey()));
    }
}
