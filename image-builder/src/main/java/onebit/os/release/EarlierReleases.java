package onebit.os.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.AtomicFile;
import onebit.os.base.IoErrors;
import onebit.os.base.Json;
import onebit.os.base.Malformed;
import onebit.os.base.Progress;
import onebit.os.base.Region;
import onebit.os.base.Sha256;
import onebit.os.channel.ReleaseName;
import onebit.os.channel.ReleaseSummary;
import onebit.os.channel.Versions;
import onebit.os.format.erofs.ErofsReader;
import onebit.os.profile.BoxProfile;
import onebit.os.store.Store;
import org.apache.commons.io.function.IOFunction;

/**
 * Gets published releases, to compare with and to patch from. One that is damaged is skipped, and does not block a
 * release.
 */
public final class EarlierReleases {
    /** Where an image from before the agent has its update address. */
    private static final String FIRST_VERSIONS_SETTINGS = "/usr/lib/1bit-os/image.sh";

    private final Store store;
    private final Map<List<Object>, Optional<Fetched>> known = new HashMap<>();

    /** {@code files} has a checked copy of each part, by its ending. */
    public record Fetched(ReleaseName name, Map<String, Path> files) {
        public Path file(String ending) {
            return requireNonNull(files.get(ending));
        }

        public <T> T withRoot(IOFunction<ErofsReader, T> work) throws IOException {
            try (var channel = FileChannel.open(file("root"))) {
                return work.apply(new ErofsReader(Region.of(channel)));
            }
        }

        public Optional<String> updateUrl() throws IOException {
            return withRoot(EarlierReleases::updateUrlIn);
        }

        /** The project's commit, if the release names it. */
        public Optional<String> commit() throws IOException {
            return files.containsKey(ReleaseName.SUMMARY)
                    ? Optional.of(ReleaseSummary.parse(Files.readAllBytes(file(ReleaseName.SUMMARY)))
                                    .commit())
                            .filter(id -> !id.isEmpty())
                    : Optional.empty();
        }
    }

    public EarlierReleases(Store store) {
        this.store = store;
    }

    /** The releases that boxes are likely to run: those that the channels name, newest first. */
    List<Fetched> onChannels(ReleaseName next, List<Target> targets) throws IOException {
        var found = new TreeMap<ReleaseName, Fetched>(ReleaseName.NEWEST_FIRST);
        for (var target : targets) {
            for (var channel : target.channels(next)) {
                var name = channel.release();
                if (!name.version().isEmpty() && isOlder(name, next) && !found.containsKey(name)) {
                    fetch(target, name).ifPresent(fetched -> found.put(name, fetched));
                }
            }
        }
        // After a withdrawal, boxes still run something, and the notes need a release to compare with.
        for (var target : found.isEmpty() ? targets : List.<Target>of()) {
            before(next, target).ifPresent(fetched -> found.put(fetched.name(), fetched));
        }
        return List.copyOf(found.values());
    }

    /** The newest undamaged release that is older than {@code next}. */
    Optional<Fetched> before(ReleaseName next, Target target) throws IOException {
        for (var name : target.releasesOf(next)) {
            var fetched = isOlder(name, next) ? fetch(target, name) : Optional.<Fetched>empty();
            if (fetched.isPresent()) {
                return fetched;
            }
        }
        return Optional.empty();
    }

    /** The packed disk image of the release that a channel names. */
    public Optional<Path> diskOn(String channel, ReleaseName image, Target target) throws IOException {
        var name = target.current(image, channel).orElse(null);
        return name == null
                ? Optional.empty()
                : fetch(target, name, List.of(ReleaseName.DISK)).map(fetched -> fetched.file(ReleaseName.DISK));
    }

    public static Optional<String> updateUrlIn(ErofsReader root) throws IOException {
        var profile = root.read(BoxProfile.PATH);
        if (profile.isPresent()) {
            return Json.MAPPER
                    .readValue(profile.orElseThrow(), BoxProfile.class)
                    .updateUrl();
        }
        return Pattern.compile("(?m)^update_url='?([^'\\n]+)")
                .matcher(new String(root.read(FIRST_VERSIONS_SETTINGS).orElse(new byte[0]), UTF_8))
                .results()
                .map(match -> match.group(1))
                .findFirst();
    }

    private Optional<Fetched> fetch(Target target, ReleaseName name) throws IOException {
        var key = List.of(target, name);
        if (!known.containsKey(key)) {
            known.put(
                    key,
                    fetch(
                            target,
                            name,
                            Stream.concat(ReleaseName.PARTS.stream(), Stream.of(ReleaseName.SUMMARY))
                                    .toList()));
        }
        return known.getOrDefault(key, Optional.empty());
    }

    private Optional<Fetched> fetch(Target target, ReleaseName name, List<String> endings) throws IOException {
        try {
            var sums = target.checksums(name).files();
            var files = new HashMap<String, Path>();
            for (var ending : endings) {
                var sha256 = sums.get(name.file(ending));
                if (sha256 != null) {
                    files.put(ending, checkedCopy(target, name, name.file(ending), sha256));
                } else if (!ending.equals(ReleaseName.SUMMARY)) {
                    throw new NoSuchFileException(name.file(ending));
                }
            }
            return Optional.of(new Fetched(name, files));
        } catch (NoSuchFileException | Malformed e) {
            Progress.step("Skipping %s at %s, which is damaged: %s"
                    .formatted(name, target, IoErrors.asFailure(e).problem()));
            return Optional.empty();
        }
    }

    /** What comes over the network stays in the cache, since several steps of a weekly run need it. */
    private Path checkedCopy(Target target, ReleaseName release, String name, Sha256 sha256) throws IOException {
        var file = target instanceof Site site ? site.folderOf(release).resolve(name) : store.download(sha256);
        if (!Files.exists(file) || !Sha256.of(file).equals(sha256)) {
            Malformed.unless(!(target instanceof Site), name + " is missing, or does not match its checksum");
            AtomicFile.write(file, part -> {
                try (var in = target.open(release, name)) {
                    Files.copy(in, part, StandardCopyOption.REPLACE_EXISTING);
                }
                Malformed.unless(Sha256.of(part).equals(sha256), name + " does not match its checksum");
            });
        }
        return file;
    }

    private static boolean isOlder(ReleaseName one, ReleaseName other) {
        return Versions.ORDER.compare(one.version(), other.version()) < 0;
    }
}
