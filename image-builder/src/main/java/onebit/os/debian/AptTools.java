package onebit.os.debian;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Scanner;
import java.util.TreeMap;
import java.util.stream.Stream;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Malformed;
import onebit.os.base.Progress;
import onebit.os.base.Sha256;
import onebit.os.base.TryLater;
import onebit.os.base.Workers;
import onebit.os.format.Compression;
import onebit.os.pins.Lock;
import onebit.os.pins.LockedPackage;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.Store;
import org.apache.commons.lang3.StringUtils;

/**
 * Provides the apt that makes a new lock. The lock being replaced is often old, so its own apt may be gone from the
 * mirrors.
 */
public record AptTools(Store store, Mirror mirror, Optional<Path> keyring) {
    static final String KEYRING = "usr/share/keyrings/debian-archive-keyring.pgp";

    private static final String KEYRING_PACKAGE = "debian-archive-keyring";

    /** The lock's apt if it can still be fetched, or else the apt in the suite's current index. */
    public Toolbox from(Lock lock, String suite, Optional<LocalDate> asOf) throws IOException {
        var locked = packagesOf(lock);
        try {
            return locked.toolbox(Tools.APT);
        } catch (Failed | TryLater _) {
            var index = Index.find(mirror, suite, asOf, store.scratchFolder());
            Progress.step("The locked apt cannot be downloaded; using the index's version");
            var checked = index.checkedAgainst(keys(locked));
            checked.requireValid(asOf);
            var set = withDependencies(read(checked.fetchList("main/binary-amd64/Packages", store)));
            return packagesOf(new Lock(lock.request(), checked.date(), set)).toolbox(Tools.APT);
        }
    }

    private Packages packagesOf(Lock lock) {
        return new Packages(store, mirror, lock, Path.of(""), Workers.perCore());
    }

    /** Debian's keyring changes far less often than apt's libraries, so the locked one can usually be fetched. */
    private byte[] keys(Packages locked) throws IOException {
        if (keyring.isPresent()) {
            return Files.readAllBytes(keyring.orElseThrow());
        }
        var wanted = locked.lock().set(Tools.APT.setName()).stream()
                .filter(one -> one.name().equals(KEYRING_PACKAGE))
                .toList();
        try {
            return Packages.merged(locked.unpackAll(wanted))
                    .require("/" + KEYRING)
                    .bytes();
        } catch (Failed | TryLater e) {
            throw new Failed(
                    e.problem(),
                    "give Debian's archive keys with --keyring; many systems have them in a package " + KEYRING_PACKAGE,
                    e);
        }
    }

    /** Each package's paragraph by its name, unparsed, since few of the many thousands are needed. */
    private static Map<String, String> read(Path list) throws IOException {
        var paragraphs = new HashMap<String, String>();
        try (var scanner = new Scanner(Compression.open(list.toString(), Files.newInputStream(list)), UTF_8)) {
            scanner.useDelimiter("\n\n+")
                    .forEachRemaining(
                            text -> paragraphs.put(StringUtils.substringBetween(text, "Package: ", "\n"), text));
        }
        return paragraphs;
    }

    /**
     * Adds apt's dependencies, taking the first real package among alternatives. That is enough for tools that are only
     * unpacked, and apt itself then chooses the set for the new lock.
     */
    private static List<LockedPackage> withDependencies(Map<String, String> index) throws IOException {
        var chosen = new TreeMap<String, LockedPackage>();
        for (var wanted = new ArrayDeque<>(Tools.APT.packages()); !wanted.isEmpty(); ) {
            var name = wanted.remove();
            var paragraph = index.get(name);
            if (paragraph == null) {
                throw new BadInput(
                        "the locked apt cannot be downloaded, and this archive has no " + name,
                        "set ONEBIT_OS_FILES to the downloads/ of a cache that has it");
            }
            var stanza = new Stanza(paragraph);
            if (chosen.put(name, locked(stanza)) == null) {
                Stream.of("Pre-Depends", "Depends")
                        .flatMap(field -> stanza.relations(field).stream())
                        .flatMap(choices ->
                                choices.stream().filter(index::containsKey).limit(1))
                        .forEach(wanted::add);
            }
        }
        return List.copyOf(chosen.values());
    }

    private static LockedPackage locked(Stanza stanza) throws IOException {
        var sha256 = Sha256.parse(stanza.get("SHA256"));
        Malformed.unless(
                sha256.isPresent() && stanza.get("Size").matches("\\d{1,12}"),
                "the index lacks a size or SHA-256 for " + stanza.get("Package"));
        return new LockedPackage(
                stanza.get("Package"),
                stanza.get("Version"),
                stanza.get("Filename"),
                false,
                Long.parseLong(stanza.get("Size")),
                sha256.orElseThrow(),
                List.of(Tools.APT.setName()));
    }
}
