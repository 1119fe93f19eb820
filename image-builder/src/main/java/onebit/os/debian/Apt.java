package onebit.os.debian;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.URLDecoder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import onebit.os.base.Failed;
import onebit.os.base.Http;
import onebit.os.base.Malformed;
import onebit.os.base.Sha256;
import onebit.os.base.Text;
import onebit.os.pins.LockedPackage;
import onebit.os.sandbox.Sandbox;
import onebit.os.sandbox.Toolbox;
import onebit.os.store.CacheKey;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.HostFolder;
import onebit.os.tree.Tree;

/** The locked apt, working on a local copy of one index, with no network and nothing of the host's settings. */
final class Apt {
    private static final String ARCHIVE = "/archive";
    private static final String LOCAL = "/work/local";
    private static final Pattern DOWNLOAD =
            Pattern.compile("(?m)^'copy:(%s|%s)/(?:\\./)?(\\S+)' ([^_]+)_([^_]+)_\\S+ (\\d+) SHA256:(\\p{XDigit}{64})$"
                    .formatted(ARCHIVE, LOCAL));
    private static final Pattern UNKNOWN =
            Pattern.compile("Unable to locate package (\\S+)|Package '(\\S+)' has no installation candidate");
    private static final String SETTINGS = """
            Dir::State "/work/state";
            Dir::State::status "/work/status";
            Dir::Cache "/work/cache";
            Dir::Cache::srcpkgcache "";
            Dir::Etc "/work";
            Dir::Log "/tmp";
            APT::Architecture "amd64";
            APT::Architectures { "amd64"; };
            APT::Install-Recommends "false";
            APT::Cmd::Pattern-Only "true";
            APT::Sandbox::User "root";
            Acquire::Languages "none";
            Acquire::By-Hash "no";
            Acquire::ForceHash "SHA256";
            Debug::NoLocking "true";
            // Index checks the dates, as it knows of --as-of.
            Acquire::Check-Date "false";
            """;

    private final Sandbox sandbox;
    private final Map<Sha256, String> localPaths;
    private final Store store;
    private final CacheKey state;

    /** A .deb file of the user's. It wins over the archive's package of that name. */
    record LocalDeb(String path, Stanza control, long size, Sha256 sha256) {
        String indexEntry() {
            return "%s\nFilename: ./%s.deb\nSize: %s\nSHA256: %s\n\n".formatted(control.text(), sha256, size, sha256);
        }
    }

    /** apt knows no package of this name. */
    static final class UnknownPackage extends IOException {
        final String name;

        UnknownPackage(String name) {
            super(name);
            this.name = name;
        }
    }

    /** The packages cannot all be installed. */
    static final class Unsatisfiable extends IOException {
        final String output;

        Unsatisfiable(String output) {
            super(output);
            this.output = output;
        }
    }

    private Apt(Sandbox sandbox, Map<Sha256, String> localPaths, Store store, CacheKey state) {
        this.sandbox = sandbox;
        this.localPaths = localPaths;
        this.store = store;
        this.state = state;
    }

    /** Runs apt-get update on the indexes, which share one folder. That verifies the signatures and list hashes. */
    static Apt open(
            Toolbox tools,
            List<Index> indexes,
            List<String> components,
            Path keyring,
            List<LocalDeb> local,
            Store store)
            throws IOException {
        var index = indexes.getFirst();
        // apt tells an armoured keyring from a binary one by its name.
        var keyringPath = keyring.toString().endsWith(".asc") ? "/work/keyring.asc" : "/work/keyring.gpg";
        var files = Tree.builder()
                .file("/apt.conf", SETTINGS)
                .file("/status", "")
                .file(keyringPath.substring("/work".length()), Content.of(keyring))
                .file(
                        "/sources.list",
                        indexes.stream()
                                        .map(one -> "deb [signed-by=%s] copy:%s %s %s\n"
                                                .formatted(
                                                        keyringPath,
                                                        ARCHIVE,
                                                        one.suite(),
                                                        String.join(" ", components)))
                                        .collect(joining())
                                + "deb [trusted=yes] copy:%s ./\n".formatted(LOCAL))
                .file(
                        "/local/Packages",
                        local.stream().map(LocalDeb::indexEntry).collect(joining()))
                .file(
                        "/preferences",
                        local.stream()
                                .map(deb -> "Package: %s\nPin: version %s\nPin-Priority: 1001\n\n"
                                        .formatted(
                                                deb.control().get("Package"),
                                                deb.control().get("Version")))
                                .collect(joining()));
        Stream.of("/apt.conf.d", "/preferences.d", "/sources.list.d", "/state/lists/partial", "/cache/archives/partial")
                .forEach(files::folder);
        var settings = files.build();
        var sandbox = tools.sandbox().readOnly(index.folder(), ARCHIVE).env("APT_CONFIG", "/work/apt.conf");
        // The signed files contain the lists' hashes, so the key need not include the lists.
        var state = CacheKey.of(
                "apt",
                Apt.class,
                tools.root().getFileName(),
                settings,
                Sha256.of(index.signedFile()),
                Sha256.of(indexes.getLast().signedFile()));
        var work = store.folder(state, folder -> {
            HostFolder.write(settings, folder);
            var update =
                    sandbox.writable(folder, "/work").attempt(List.of("apt-get", "-qq", "--error-on=any", "update"));
            if (update.status() != 0) {
                throw new Failed(
                        "apt refuses the index from %s:%s"
                                .formatted(Http.shown(index.archive()), Text.tail(update.output(), 10)),
                        "if its signature is bad, do not use this mirror; for an archive of your own, give its --keyring");
            }
        });
        var localPaths = new HashMap<Sha256, String>();
        local.forEach(deb -> localPaths.put(deb.sha256(), deb.path()));
        return new Apt(sandbox.readOnly(work, "/work"), localPaths, store, state);
    }

    /** The packages needed to install these on an empty system. */
    List<LockedPackage> resolve(List<String> names) throws IOException {
        var result = ask(Stream.concat(Stream.of("apt-get", "-q", "--yes", "--print-uris", "install"), names.stream())
                .toList());
        if (result.status() != 0) {
            var unknown = UNKNOWN.matcher(result.output());
            if (unknown.find()) {
                throw new UnknownPackage(Objects.requireNonNullElse(unknown.group(1), unknown.group(2)));
            }
            throw new Unsatisfiable(result.output());
        }
        var packages = DOWNLOAD.matcher(result.output())
                .results()
                .map(this::lockedPackage)
                .toList();
        Malformed.unless(
                packages.size()
                        == result.output()
                                .lines()
                                .filter(line -> line.startsWith("'"))
                                .count(),
                "the index lacks a SHA-256 for some packages");
        return packages;
    }

    List<String> packageNames() throws IOException {
        return sandbox.run("apt-cache", "pkgnames").lines().sorted().toList();
    }

    Optional<Stanza> show(String name) throws IOException {
        var result = ask(List.of("apt-cache", "--no-all-versions", "show", name));
        return result.status() == 0 ? Stanza.all(result.output()).stream().findFirst() : Optional.empty();
    }

    Optional<String> otherVersion(LockedPackage locked) throws IOException {
        return Stanza.all(sandbox.run("apt-cache", "show", locked.name())).stream()
                .map(stanza -> stanza.get("Version"))
                .filter(version -> !version.equals(locked.version()))
                .findFirst();
    }

    /**
     * Runs an apt query and caches its output. The same index gives the same answer, and most sets are unchanged from
     * one lock to the next.
     */
    private Sandbox.Result ask(List<String> command) throws IOException {
        var key = CacheKey.of("apt-answers", Apt.class, state, command);
        var known = store.findBlob(key);
        if (known.isPresent()) {
            return new Sandbox.Result(0, new String(known.orElseThrow().bytes(), UTF_8));
        }
        var result = sandbox.attempt(command);
        if (result.status() == 0) {
            store.putBlob(key, out -> out.write(result.output().getBytes(UTF_8)));
        }
        return result;
    }

    private LockedPackage lockedPackage(MatchResult line) {
        var sha256 = new Sha256(line.group(6));
        var localPath = localPaths.get(sha256);
        return new LockedPackage(
                line.group(3),
                unescape(line.group(4)),
                localPath == null ? unescape(line.group(2)) : localPath,
                localPath != null,
                Long.parseLong(line.group(5)),
                sha256,
                List.of());
    }

    private static String unescape(String text) {
        return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    }
}
