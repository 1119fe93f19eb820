package onebit.os.debian;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Download;
import onebit.os.base.Failed;
import onebit.os.base.Http;
import onebit.os.base.NoSourceLeft;
import onebit.os.base.Progress;
import onebit.os.base.Retries;
import onebit.os.base.Sha256;
import onebit.os.crypto.OpenPgp;
import onebit.os.store.Store;
import onebit.os.tree.TreePath;
import org.apache.commons.lang3.StringUtils;

/**
 * A suite's index files, copied to a folder that apt can read as an archive. Nothing here is trusted until apt has
 * checked the signature.
 */
public record Index(URI archive, Path folder, String suite, Stanza release) {
    private static final String SIGNATURE = "\n-----BEGIN PGP SIGNATURE";
    private static final int MAX_RELEASE_SIZE = 8 << 20;

    /** The mirror's index; or the snapshot archive's, when there is no mirror or its index is newer than {@code asOf}. */
    static Index find(Mirror mirror, String suite, Optional<LocalDate> asOf, Path folder) throws IOException {
        var until = asOf.map(Index::endOf).orElseGet(Instant::now);
        if (!mirror.archives().isEmpty()) {
            var current = fetch(mirror.archives(), suite, folder);
            if (asOf.isEmpty() || !current.date().isAfter(until)) {
                return current;
            }
            Progress.step("The mirror's index is from %s; asking the snapshot archive".formatted(day(current.date())));
        }
        return fetch(List.of(mirror.snapshotAt(until)), suite, folder);
    }

    /** Only a released suite gets security updates through an archive of their own. */
    boolean isReleased() {
        return release.get("Suite").matches("(old)*stable");
    }

    Path signedFile() {
        return folder.resolve("dists/" + suite + "/InRelease");
    }

    /** Verifies the signature without apt, for when there is none yet. The result holds only the signed text. */
    Index checkedAgainst(byte[] keyring) throws IOException {
        var signed = Files.readString(signedFile(), ISO_8859_1);
        var text = StringUtils.substringAfter(StringUtils.substringBefore(signed, SIGNATURE), "\n\n")
                // The signature does not cover spaces at the end of a line.
                .replaceAll("(?md)[ \\t]+$", "")
                .getBytes(ISO_8859_1);
        var signature = SIGNATURE.strip() + StringUtils.substringAfter(signed, SIGNATURE);
        if (!OpenPgp.verifies(text, signature.getBytes(ISO_8859_1), keyring)) {
            throw new Failed(
                    "the index from %s is not signed by a key of the keyring".formatted(Http.shown(archive)),
                    "do not use this mirror; or, if Debian has new keys, give its current keyring with --keyring");
        }
        return new Index(archive, folder, suite, new Stanza(new String(text, UTF_8)));
    }

    public Instant date() {
        return time("Date")
                .orElseThrow(() -> new Failed("the index of %s has no Date".formatted(suite), "try another --mirror"));
    }

    void requireValid(Optional<LocalDate> asOf) {
        var expiry = time("Valid-Until");
        var from =
                asOf.map(date -> date.atStartOfDay(ZoneOffset.UTC).toInstant()).orElseGet(Instant::now);
        if (expiry.isPresent() && expiry.orElseThrow().isBefore(from)) {
            throw new Failed(
                    "the index of %s expired on %s".formatted(suite, day(expiry.orElseThrow())),
                    "use a current --mirror, or accept this index with --as-of and a date from %s to %s"
                            .formatted(day(date()), day(expiry.orElseThrow())));
        }
        if (date().isAfter(asOf.map(Index::endOf).orElseGet(() -> Instant.now().plus(Duration.ofHours(1))))) {
            throw new Failed(
                    "the index of %s is not valid before %s".formatted(suite, date()),
                    "check this host's clock, and any --as-of");
        }
    }

    /** Copies a list such as main/binary-amd64/Packages, in the first compression that the release offers. */
    Path fetchList(String list, Store store) throws IOException {
        var fields = release.words("SHA256");
        for (var ending : List.of(".xz", ".gz", "")) {
            int at = fields.indexOf(list + ending);
            if (at >= 2
                    && Sha256.FORM.matcher(fields.get(at - 2)).matches()
                    && fields.get(at - 1).matches("\\d{1,10}")) {
                var sha256 = new Sha256(fields.get(at - 2));
                var path = "dists/" + suite + "/" + list + ending;
                // Try the by-hash path first, since a mirror may replace the plainly named file during the download.
                var byHash = release.get("Acquire-By-Hash").equals("yes")
                        ? Stream.of(TreePath.parent(path) + "/by-hash/SHA256/" + sha256)
                        : Stream.<String>of();
                var sources = Stream.concat(byHash, Stream.of(path))
                        .map(name -> Mirror.file(archive, name))
                        .toList();
                new Download(path, Long.parseLong(fields.get(at - 1)), sha256, sources)
                        .saveTo(store.download(sha256), Progress.Meter.NONE, Optional.of("try another --mirror"));
                Files.createDirectories(folder.resolve(TreePath.parent(path)));
                return Files.copy(store.download(sha256), folder.resolve(path));
            }
        }
        throw new BadInput(
                "the suite %s has no %s".formatted(suite, list), "check the definition's suite and components");
    }

    private static Index fetch(List<URI> archives, String suite, Path folder) throws IOException {
        var path = "dists/" + suite + "/InRelease";
        var sources =
                archives.stream().map(archive -> Mirror.file(archive, path)).toList();
        try {
            return Retries.SHARED.first(sources, (source, _) -> {
                try (var response = Http.once("GET", source, Map.of())) {
                    var signed = response.body().readNBytes(MAX_RELEASE_SIZE);
                    return save(signed, archives.get(sources.indexOf(source)), suite, folder);
                }
            });
        } catch (NoSourceLeft e) {
            var fix = "check the definition's suite, and --mirror";
            var failure = e.asFailure("the index of " + suite, fix);
            throw e.allRefused()
                    ? new BadInput(
                            "there is no signed index for the suite %s: %s".formatted(suite, failure.problem()), fix, e)
                    : failure;
        }
    }

    private static Index save(byte[] signed, URI archive, String suite, Path folder) throws IOException {
        var path = "dists/" + suite + "/InRelease";
        Files.createDirectories(folder.resolve(TreePath.parent(path)));
        Files.write(folder.resolve(path), signed);
        // The signed text is the second paragraph. apt refuses a file with anything outside the signature.
        var paragraphs = Stanza.all(StringUtils.substringBefore(new String(signed, UTF_8), SIGNATURE));
        if (paragraphs.size() != 2 || !paragraphs.getFirst().text().startsWith("-----BEGIN PGP SIGNED MESSAGE-----")) {
            throw new Failed("%s%s has no signature".formatted(Http.shown(archive), path), "try another --mirror");
        }
        return new Index(archive, folder, suite, paragraphs.getLast());
    }

    private Optional<Instant> time(String field) {
        var text = release.get(field);
        try {
            return text.isEmpty()
                    ? Optional.empty()
                    : Optional.of(Instant.from(DateTimeFormatter.RFC_1123_DATE_TIME.parse(text.replace("UTC", "GMT"))));
        } catch (DateTimeException e) {
            throw new Failed(
                    "the index of %s has '%s' for its %s".formatted(suite, text, field), "try another --mirror", e);
        }
    }

    private static Instant endOf(LocalDate date) {
        return date.plusDays(1).atStartOfDay(ZoneOffset.UTC).toInstant().minusSeconds(1);
    }

    private static LocalDate day(Instant time) {
        return LocalDate.ofInstant(time, ZoneOffset.UTC);
    }
}
