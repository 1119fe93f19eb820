package onebit.os.pins;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import onebit.os.base.BadInput;
import onebit.os.base.Failed;
import onebit.os.base.Sha256;
import onebit.os.base.TextFile;
import onebit.os.store.Store;
import onebit.os.tree.Content;
import onebit.os.tree.Tree;
import org.apache.commons.io.function.IOSupplier;
import org.apache.commons.lang3.StringUtils;

/** The repositories of a set of pins, each opened when it is first needed. */
public final class Sources implements Closeable {
    private static final String HOLD_FILE = "/config/hrx-system-hold.config";
    private static final String KERNELS_FILE = "/config/gpu-kernels.config";

    private final Pins pins;
    private final Path folder;
    private final boolean offline;
    private final Map<PinName, GitSource> opened = new EnumMap<>(PinName.class);
    private final Map<PinName, RemoteRefs> listed = new ConcurrentHashMap<>();

    /** A commit that the engine names for another pin. {@code hold} is its reason, if its hold file is what names it. */
    public record RequestedCommit(String commit, Optional<String> hold) {}

    private Sources(Pins pins, Path folder, boolean offline) {
        this.pins = pins;
        this.folder = folder;
        this.offline = offline;
    }

    public static Sources cached(Pins pins, Store store, boolean offline) {
        return new Sources(pins, store.root().resolve("git"), offline);
    }

    /** Opens the repositories without the cache, so that everything is fetched from the remotes. */
    public static Sources fresh(Pins pins, Store store) throws IOException {
        return new Sources(pins, store.scratchFolder(), false);
    }

    public Pins pins() {
        return pins;
    }

    public synchronized GitSource of(PinName name) throws IOException {
        var source = opened.get(name);
        if (source == null) {
            var pin = pins.get(name);
            Files.createDirectories(folder);
            // Only the owner may enter, since the private kernels' source is among these repositories.
            Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
            source = new GitSource(
                    pin, folder.resolve(Sha256.of(pin.url().getBytes(UTF_8)).hex()), offline);
            opened.put(name, source);
        }
        return source;
    }

    /** The remote's branches and tags. It is asked once, so that a command sees one state of it. */
    public RemoteRefs refs(PinName name) {
        var refs = listed.get(name);
        if (refs == null) {
            refs = new GitRemote(pins.get(name)).refs();
            listed.put(name, refs);
        }
        return refs;
    }

    /** Fetches the same list as {@link #refs}, but times out after a few seconds. */
    public void probe(PinName name) throws IOException {
        listed.put(name, new GitRemote(pins.get(name)).refsOrGiveUp());
    }

    /** What the engine at a commit says of another pin. */
    public Optional<RequestedCommit> requestedBy(String engineCommit, PinName name) throws IOException {
        var engine = of(PinName.ENGINE);
        var config = engine.files(engineCommit, path -> path.equals(HOLD_FILE) || path.equals(KERNELS_FILE));
        if (name == PinName.GPU_KERNELS) {
            return kernelsNamedIn(config).map(commit -> new RequestedCommit(commit, Optional.empty()));
        }
        var hold = name == PinName.HRX_SYSTEM ? holdIn(lines(config, HOLD_FILE)) : Optional.<RequestedCommit>empty();
        return hold.isPresent()
                ? hold
                : engine.gitlink(engineCommit, name.pathInEngine())
                        .map(commit -> new RequestedCommit(commit, Optional.empty()));
    }

    /** The private kernels' own pin, or else the commit that the engine names. */
    public String kernelsCommit(IOSupplier<Tree> engineConfig) throws IOException {
        var own = pins.get(PinName.GPU_KERNELS);
        return own.commit().isPresent() || own.awaitsCommit()
                ? pins.commit(PinName.GPU_KERNELS)
                : kernelsNamedIn(engineConfig.get())
                        .orElseThrow(() -> new BadInput(
                                "neither %s nor the engine's %s names a commit of the private kernels"
                                        .formatted(pins.file(), KERNELS_FILE.substring(1)),
                                "give [gpu-kernels] a commit"));
    }

    private static Optional<String> kernelsNamedIn(Tree engine) throws IOException {
        return lines(engine, KERNELS_FILE).reversed().stream()
                .filter(line -> line.startsWith("sha="))
                .findFirst()
                .map(line -> line.substring("sha=".length()))
                .filter(Pins.COMMIT::accepts)
                .map(Pins::normal);
    }

    private static Optional<RequestedCommit> holdIn(List<String> lines) {
        var commits = lines.stream()
                .map(line -> StringUtils.substringBefore(line, '#'))
                .filter(line -> !line.isBlank())
                .toList();
        if (commits.size() > 1 || !commits.stream().allMatch(Pins.COMMIT::accepts)) {
            throw new Failed(
                    "the engine's %s is not one commit id: %s".formatted(HOLD_FILE.substring(1), commits),
                    "bump the engine --to a commit where that file is right");
        }
        return commits.stream()
                .map(commit -> new RequestedCommit(
                        Pins.normal(commit), Optional.of("the engine's " + HOLD_FILE.substring(1) + " holds it")))
                .findFirst();
    }

    private static List<String> lines(Tree tree, String path) throws IOException {
        return TextFile.decode(
                        Path.of(path), tree.find(path).orElse(Content.of("")).bytes())
                .lines()
                .map(String::strip)
                .toList();
    }

    @Override
    public synchronized void close() {
        opened.values().forEach(GitSource::close);
    }
}
